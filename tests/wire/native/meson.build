suites += {'native': [files('history_test.cpp', 'packet_test.cpp'), [native]]}
