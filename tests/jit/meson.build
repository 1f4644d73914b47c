suites += {'jit': [files('function_test.cpp'), [jit]]}
