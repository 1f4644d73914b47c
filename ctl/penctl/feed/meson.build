penctl_feed = declare_dependency(
  link_with: static_library(
    'penctl_feed',
    files(
      'consumer.cpp',
      'event_output.cpp',
      'local_channel.cpp',
      'mold_sender.cpp',
      'notice.cpp',
      'pace.cpp',
      'player.cpp',
      'recording.cpp',
      'replay.cpp',
      'scan.cpp',
      'tail.cpp',
      'udp.cpp',
    ),
    dependencies: [api_client, capture, matcher, terminal],
  ),
  dependencies: base,
)
