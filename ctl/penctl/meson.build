subdir('feed')

penctl_sources = files(
  'browse.cpp',
  'channel.cpp',
  'command.cpp',
  'main.cpp',
  'output.cpp',
  'schema.cpp',
  'stats.cpp',
  'status.cpp',
  'subscription.cpp',
)
penctl_dependencies = [api_client, penctl_feed, terminal]
