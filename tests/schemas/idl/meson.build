suites += {'idl': [files('layout_test.cpp', 'reading.cpp'), [idl]]}
