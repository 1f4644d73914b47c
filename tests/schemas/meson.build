suites += {'schemas': [files('schema_test.cpp'), [test_support]]}
suites += {'json': [files('ndr/json_lines_test.cpp', 'ndr/json_test.cpp'), [test_formats]]}
suites += {'ndr': [files('ndr/converter_test.cpp', 'ndr/encoder_test.cpp', 'ndr/format_test.cpp', 'ndr/inventor.cpp'), [test_formats]]}
subdir('idl')
