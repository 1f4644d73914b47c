plant_libraries = [base, dependency('nlohmann_json')]
plant = declare_dependency(
  link_with: static_library(
    'plant',
    files('json.cpp', 'local_socket.cpp', 'plant.cpp', 'state_folder.cpp'),
    dependencies: plant_libraries,
  ),
  dependencies: plant_libraries,
)
