dataplane = declare_dependency(
  link_with: static_library(
    'dataplane',
    files(
      'appliance.cpp',
      'channel.cpp',
      'channel_record.cpp',
      'outbox.cpp',
      'packet_chain.cpp',
      'rcu.cpp',
      'runner.cpp',
      'session_name.cpp',
      'site.cpp',
      'stream.cpp',
      'updater.cpp',
      'worker.cpp',
    ),
    dependencies: [config, matcher, nic, plant, wire, dependency('libxxhash'), dependency('tbb'), threads],
  ),
  dependencies: [config, matcher, nic, plant, wire, threads],
)
