suites += {'client': [files('inbox_test.cpp', 'process_test.cpp', 'subscriber_test.cpp'), [client, test_formats]]}
