suites += {
  'ctl': [
    files(
      'controller_test.cpp',
      'dealer_test.cpp',
      'lookout_test.cpp',
      'printable_test.cpp',
      'registry_test.cpp',
      'rules_test.cpp',
      'schema_rules_test.cpp',
      'timetable_test.cpp',
      'secrets_test.cpp',
      'watching_test.cpp',
    ),
    [daemon],
  ],
  'doctor': [files('doctor_test.cpp'), [penctl_doctor, nic]],
  'replay': [files('pace_test.cpp'), [penctl_feed]],
}
