suites += {'journal': [files('journal_test.cpp'), [journal, test_support]]}
