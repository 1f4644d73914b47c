subdir('feed')

penctl_sources = files(
  'browse.cpp',
  'channel.cpp',
  'command.cpp',
  'main.cpp',
  'output.cpp',
  'publish.cpp',
  'replay.cpp',
  'scan.cpp',
  'schema.cpp',
  'stats.cpp',
  'status.cpp',
  'subscription.cpp',
  'tail.cpp',
)
penctl_dependencies = [client, penctl_feed, terminal]
