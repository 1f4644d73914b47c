suites += {
  'delivery': [
    files(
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
