suites += {'plant': [files('codec_test.cpp', 'protocol_test.cpp'), [plant, threads]]}
