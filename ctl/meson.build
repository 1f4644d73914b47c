terminal = declare_dependency(
  link_with: static_library(
    'terminal',
    files('printable.cpp', 'usage.cpp'),
    dependencies: [base, dependency('CLI11')],
  ),
  dependencies: base,
)

api_client = declare_dependency(
  link_with: static_library(
    'api_client',
    files('client/api_client.cpp', 'client/lease.cpp'),
    dependencies: [plant, threads, dependency('libcurl')],
  ),
  dependencies: [plant, threads],
)

subdir('daemon')
subdir('penctl')
