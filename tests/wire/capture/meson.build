suites += {
  'capture': [
    files('damage_test.cpp', 'datagram_test.cpp', 'feed_file_test.cpp', 'recordings.cpp'),
    [capture, compressors],
  ],
}
