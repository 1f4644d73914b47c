base_libraries = [dependency('fmt')]
base = declare_dependency(
  link_with: static_library(
    'base',
    files(
      'clock.cpp',
      'cores.cpp',
      'diagnostic.cpp',
      'encoding.cpp',
      'endpoint.cpp',
      'file_descriptor.cpp',
      'files.cpp',
      'launch.cpp',
      'random.cpp',
      'size.cpp',
      'udp_runs.cpp',
      'udp_socket.cpp',
      'zeroed_array.cpp',
    ),
    include_directories: root,
    dependencies: base_libraries,
  ),
  include_directories: root,
  dependencies: base_libraries,
)
