subdir('feed')

penctl_sources = files(
  'command.cpp',
  'main.cpp',
  'output.cpp',
  'status.cpp',
)
penctl_dependencies = [api_client, penctl_feed, terminal]
