cluster_links = declare_dependency(
  link_with: static_library(
    'cluster_links',
    files('downlink.cpp', 'log.cpp', 'message.cpp', 'sources.cpp', 'strand.cpp', 'uplink.cpp'),
    dependencies: [wire, dependency('libsodium')],
  ),
  dependencies: wire,
)
