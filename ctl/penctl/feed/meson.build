# What scan, replay, publish and tail share.
penctl_feed = declare_dependency(
  link_with: static_library(
    'penctl_feed',
    files(
      '../csv/table.cpp',
      'consumer.cpp',
      'event_output.cpp',
      'feed_sender.cpp',
      'json_file.cpp',
      'local_channel.cpp',
      'local_subscriptions.cpp',
      'notice.cpp',
      'pace.cpp',
      'player.cpp',
      'recording.cpp',
      'schema_source.cpp',
      'stop.cpp',
      'udp.cpp',
    ),
    dependencies: [capture, client, matcher, terminal, cpp.find_library('csv')],
  ),
  dependencies: [capture, matcher],
)
