client_libraries = [plant, schemas, wire, threads]
client = declare_dependency(
  link_with: static_library(
    'client',
    files('api_client.cpp', 'http.cpp', 'lease.cpp'),
    dependencies: [client_libraries, dependency('libcurl', version: '>= 7.87')],
  ),
  dependencies: client_libraries,
)
