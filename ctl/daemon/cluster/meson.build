# Apart, since a file that sees how the codec works would need the keys of every record it uses.
accord_keys = static_library('accord_keys', files('agreement/accord_keys.cpp'), dependencies: daemon_libraries)

cluster = static_library(
  'cluster',
  files(
    'agreement/accord.cpp',
    'agreement/etcd.cpp',
    'agreement/mirror.cpp',
    'api_routes.cpp',
    'cluster.cpp',
    'membership/enrolment.cpp',
    'membership/joining.cpp',
    'membership/vault.cpp',
    'routing/cover.cpp',
    'routing/requests.cpp',
    'routing/routing.cpp',
    'routing/succession.cpp',
    'shared_plant.cpp',
    'sharing.cpp',
    'spread_rules.cpp',
    'status.cpp',
    'timeline.cpp',
  ),
  link_with: accord_keys,
  dependencies: [
    daemon_libraries,
    client,
    dependency('absl_strings', include_type: 'system'),
    dependency('libcurl'),
  ],
)
