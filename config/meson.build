config = declare_dependency(
  link_with: static_library(
    'config',
    files(
      'api_table.cpp',
      'cluster_table.cpp',
      'config.cpp',
      'dataplane_table.cpp',
      'groups_table.cpp',
      'port_table.cpp',
      'repairs_table.cpp',
      'value.cpp',
    ),
    dependencies: [base, dependency('tomlplusplus', include_type: 'system')],
  ),
  dependencies: base,
)
