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
  'schema_gen.cpp',
  'stats.cpp',
  'status.cpp',
  'subscription.cpp',
  'tail.cpp',
)
penctl_dependencies = [client, idl_gen, penctl_feed, terminal]
