suites += {'schemas': [files('schema_test.cpp'), [test_support]]}
suites += {'ndr': [files('ndr/format_test.cpp'), [test_formats]]}
suites += {'json': [files('ndr/json_lines_test.cpp', 'ndr/json_test.cpp'), [test_formats]]}
