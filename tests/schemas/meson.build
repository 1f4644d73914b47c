suites += {'schemas': [files('schema_test.cpp'), [test_support]]}
