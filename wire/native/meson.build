native = declare_dependency(
  link_with: static_library(
    'native',
    files('event_log.cpp', 'history.cpp', 'intake.cpp', 'packet.cpp', 'receiver.cpp', 'sender.cpp', 'sources.cpp'),
    dependencies: [base, dependency('libxxhash')],
  ),
  dependencies: base,
)
