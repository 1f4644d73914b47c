# Each of the console's files becomes a raw string literal.
as_console_literal = generator(
  find_program('sed'),
  arguments: ['-e', '1s/^/R"console(/', '-e', '$a)console"', '@INPUT@'],
  output: '@PLAINNAME@.inc',
  capture: true,
)

watching = static_library(
  'watching',
  files(
    'capturing.cpp',
    'console.cpp',
    'metrics.cpp',
    'overview.cpp',
    'preview.cpp',
    'routes.cpp',
    'traffic.cpp',
    'troubles.cpp',
    'watch.cpp',
  ),
  as_console_literal.process(
    'console/api.js',
    'console/chart.js',
    'console/cluster.js',
    'console/console.css',
    'console/dom.js',
    'console/editor.js',
    'console/format.js',
    'console/graph.js',
    'console/icon.svg',
    'console/index.html',
    'console/main.js',
    'console/overview.js',
    'console/subscriptions.js',
  ),
  dependencies: [daemon_libraries, client],
)
