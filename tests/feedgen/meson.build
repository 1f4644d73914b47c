suites += {'feedgen': [files('day_test.cpp'), [feedgen]]}
