suites += {'schemas': [files('schema_test.cpp'), [test_support]]}
suites += {'ndr': [files('ndr/format_test.cpp'), [test_formats]]}
