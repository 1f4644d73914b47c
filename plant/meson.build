plant_libraries = [base, dependency('nlohmann_json')]
plant = declare_dependency(
  link_with: static_library(
    'plant',
    files(
      'client.cpp',
      'codec.cpp',
      'connection.cpp',
      'derivation.cpp',
      'journaling.cpp',
      'json.cpp',
      'lines.cpp',
      'local_socket.cpp',
      'plant.cpp',
      'process.cpp',
      'server.cpp',
      'state_folder.cpp',
      'users.cpp',
    ),
    dependencies: [plant_libraries, dependency('absl_time', include_type: 'system')],
  ),
  dependencies: plant_libraries,
)
