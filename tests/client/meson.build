suites += {
  'client': [
    files('failover_test.cpp', 'inbox_test.cpp', 'links_test.cpp', 'overlap_test.cpp', 'process_test.cpp', 'subscriber_test.cpp'),
    [arrays, test_formats],
  ],
  'files': [files('files/coding_test.cpp', 'files/swarm_test.cpp'), [bulk, test_formats]],
}

add_languages('c', native: false)
suites += {'description': [files('described_in_c.c', 'description_test.cpp'), [description, idl]]}

as_a_user = declare_dependency(link_with: libpenstock, dependencies: public_headers)
suites += {'c_api': [files('c_api_test.cpp'), [as_a_user]]}

# The system tests build these against an installed copy. This tells the linter how.
foreach name, source : {
  'copy_file': '../../examples/copy_file.cpp',
  'past': '../system/clients/past.cpp',
  'probe': '../system/clients/probe.cpp',
  'quotes': '../../examples/quotes.cpp',
  'released_client': '../released/1/client.cpp',
  'transpose': '../../examples/transpose.cpp',
}
  executable(name, source, dependencies: as_a_user, build_by_default: false)
endforeach
