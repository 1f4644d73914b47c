daemon_libraries = [config, matcher, plant, schemas, terminal, threads]
daemon = declare_dependency(
  link_with: static_library(
    'daemon',
    files(
      'api.cpp',
      'controller.cpp',
      'database.cpp',
      'dataplane_process.cpp',
      'deployment.cpp',
      'faults.cpp',
      'http_server.cpp',
      'inventory.cpp',
      'log.cpp',
      'loops.cpp',
      'registry.cpp',
      'restore.cpp',
      'rules.cpp',
      'site.cpp',
      'supervisor.cpp',
      'views.cpp',
    ),
    dependencies: [
      daemon_libraries,
      dependency('libmicrohttpd'),
      dependency('spdlog'),
      dependency('sqlite3'),
    ],
  ),
  dependencies: daemon_libraries,
)
daemon_main = files('main.cpp')
