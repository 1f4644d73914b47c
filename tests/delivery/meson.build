suites += {
  'delivery': [
    files(
      'catch_up_test.cpp',
      'congestion_test.cpp',
      'listeners.cpp',
      'recovery_test.cpp',
      'repairs_test.cpp',
      'simulation.cpp',
      'twins_test.cpp',
    ),
    [ring_appliance],
  ],
}
