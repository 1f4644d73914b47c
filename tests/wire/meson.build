suites += {'wire': [files('sequencer_test.cpp'), [test_support]]}

subdir('capture')
subdir('native')
