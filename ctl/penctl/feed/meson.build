# What scan, replay and tail share.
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
      'stop.cpp',
      'udp.cpp',
    ),
    dependencies: [capture, matcher, plant, terminal],
  ),
  dependencies: [capture, matcher],
)
