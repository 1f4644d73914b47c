suites += {'client': [files('inbox_test.cpp', 'process_test.cpp', 'subscriber_test.cpp'), [client, test_formats]]}

add_languages('c', native: false)
suites += {'description': [files('described_in_c.c', 'description_test.cpp'), [description, idl]]}

as_a_user = declare_dependency(link_with: libpenstock, dependencies: public_headers)
suites += {'c_api': [files('c_api_test.cpp'), [as_a_user]]}

# The system tests build these against an installed copy. This tells the linter how.
foreach name, source : {
  'past': '../system/clients/past.cpp',
  'probe': '../system/clients/probe.cpp',
  'quotes': '../../examples/quotes.cpp',
}
  executable(name, source, dependencies: as_a_user, build_by_default: false)
endforeach
