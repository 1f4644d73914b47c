suites += {'config': [files('config_test.cpp'), [config]]}
