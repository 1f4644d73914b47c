subdir('doctor')
subdir('feed')

penctl_sources = files(
  'apply.cpp',
  'browse.cpp',
  'capture.cpp',
  'channel.cpp',
  'command.cpp',
  'derive.cpp',
  'doctor/doctor.cpp',
  'explain.cpp',
  'flow_flags.cpp',
  'graph.cpp',
  'journal.cpp',
  'main.cpp',
  'output.cpp',
  'plant_file.cpp',
  'publish.cpp',
  'queue.cpp',
  'replay.cpp',
  'scan.cpp',
  'schema.cpp',
  'schema_gen.cpp',
  'stats.cpp',
  'status.cpp',
  'subscription.cpp',
  'subscription_files.cpp',
  'tail.cpp',
  'top.cpp',
  'users.cpp',
)
penctl_dependencies = [client, config, idl_gen, penctl_doctor, penctl_feed, terminal]
