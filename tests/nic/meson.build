suites += {
  'nic': [
    files(
      'environment.cpp',
      'ethernet_receive_test.cpp',
      'ethernet_send_test.cpp',
      'host_test.cpp',
      'ring_port_test.cpp',
      'udp_port_test.cpp',
    ),
    [nic],
  ],
}
