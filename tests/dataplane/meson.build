suites += {
  'dataplane': [
    files('changes_test.cpp', 'desks.cpp', 'feed_test.cpp', 'threads_test.cpp'),
    [ring_appliance, feedgen],
  ],
}
