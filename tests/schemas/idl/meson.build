suites += {
  'idl': [
    files('gen_test.cpp', 'layout_test.cpp', 'preprocessor_test.cpp', 'reading.cpp', 'syntax_test.cpp'),
    [idl_gen, description],
  ],
}
