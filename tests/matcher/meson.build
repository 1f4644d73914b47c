suites += {
  'matcher': [
    files('index_test.cpp', 'language_test.cpp', 'selector_test.cpp'),
    [matcher, test_support, dependency('libhwy')],
  ],
}
