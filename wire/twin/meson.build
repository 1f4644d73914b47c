twin = declare_dependency(
  link_with: static_library(
    'twin',
    files('feed_log.cpp', 'message.cpp', 'pact.cpp'),
    dependencies: [wire, dependency('libxxhash')],
  ),
  dependencies: wire,
)
