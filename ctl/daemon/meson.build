daemon_libraries = [config, matcher, plant, schemas, terminal, threads]
daemon = declare_dependency(
  link_with: static_library(
    'daemon',
    files(
      'api/api.cpp',
      'api/http_server.cpp',
      'api/schema_views.cpp',
      'api/token.cpp',
      'api/views.cpp',
      'log.cpp',
      'rules/catalog.cpp',
      'rules/inventory.cpp',
      'rules/loops.cpp',
      'rules/rules.cpp',
      'rules/sameness.cpp',
      'rules/schema_rules.cpp',
      'rules/site.cpp',
      'state/controller.cpp',
      'state/database.cpp',
      'state/deployment.cpp',
      'state/faults.cpp',
      'state/registry.cpp',
      'state/restore.cpp',
      'supervision/dataplane_process.cpp',
      'supervision/supervisor.cpp',
    ),
    dependencies: [
      daemon_libraries,
      dependency('libmicrohttpd'),
      dependency('libsodium'),
      dependency('spdlog'),
      dependency('sqlite3'),
    ],
  ),
  dependencies: daemon_libraries,
)
daemon_main = files('main.cpp')
