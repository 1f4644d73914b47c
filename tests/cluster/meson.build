cluster_world = declare_dependency(
  link_with: static_library(
    'cluster_world',
    files('clients.cpp', 'world.cpp'),
    dependencies: [daemon, ring_appliance, gtest],
  ),
  dependencies: [daemon, ring_appliance],
)

suites += {
  'cluster': [
    files('cover_test.cpp', 'failures_test.cpp', 'messages_test.cpp', 'routing_test.cpp'),
    [cluster_world, matcher_reference],
  ],
}
