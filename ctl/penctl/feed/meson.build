# What scan, replay, publish and tail share.
penctl_feed = declare_dependency(
  link_with: static_library(
    'penctl_feed',
    files(
      '../csv/table.cpp',
      '../notice.cpp',
      '../stop.cpp',
      'code_choice.cpp',
      'consumer.cpp',
      'event_output.cpp',
      'json_file.cpp',
      'local/local_channel.cpp',
      'local/local_subscriptions.cpp',
      'local/local_transform.cpp',
      'recording.cpp',
      'schema_source.cpp',
      'sending/feed_sender.cpp',
      'sending/pace.cpp',
      'sending/player.cpp',
      'sending/udp.cpp',
    ),
    dependencies: [capture, client, matcher, terminal, transform, cpp.find_library('csv')],
  ),
  dependencies: [capture, matcher, transform],
)
