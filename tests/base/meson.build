suites += {'base': [files('base_test.cpp'), [base]]}
