suites += {
  'nic': [
    files(
      'environment.cpp',
      'ring_port_test.cpp',
      'udp_port_test.cpp',
    ),
    [nic],
  ],
}
