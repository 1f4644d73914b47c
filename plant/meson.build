plant_libraries = [base, dependency('nlohmann_json')]
plant = declare_dependency(
  link_with: static_library(
    'plant',
    files(
      'cluster.cpp',
      'coding/codec.cpp',
      'coding/json.cpp',
      'coding/lines.cpp',
      'derivation.cpp',
      'journaling.cpp',
      'link/client.cpp',
      'link/connection.cpp',
      'link/local_socket.cpp',
      'link/server.cpp',
      'plant.cpp',
      'process.cpp',
      'state_folder.cpp',
      'users.cpp',
    ),
    dependencies: [plant_libraries, dependency('absl_time', include_type: 'system')],
  ),
  dependencies: plant_libraries,
)
