suites += {
  'matcher': [
    files(
      '../schemas/ndr/inventor.cpp',
      'index_test.cpp',
      'language_test.cpp',
      'oracle.cpp',
      'selector_test.cpp',
      'senders_test.cpp',
      'types_test.cpp',
    ),
    [matcher, test_formats, test_support, dependency('libhwy')],
  ],
}
