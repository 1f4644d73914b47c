suites += {'native': [files('history_test.cpp', 'intake_test.cpp', 'packet_test.cpp', 'slow_path_test.cpp'), [native]]}
