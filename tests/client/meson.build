suites += {'client': [files('inbox_test.cpp', 'process_test.cpp', 'subscriber_test.cpp'), [client, test_formats]]}

add_languages('c', native: false)
suites += {'description': [files('described_in_c.c', 'description_test.cpp'), [description, idl]]}
