wire = declare_dependency(
  link_with: static_library(
    'wire',
    files('held_packets.cpp', 'moldudp64.cpp', 'reorderer.cpp', 'sequencer.cpp', 'session.cpp'),
    dependencies: [base, dependency('libxxhash')],
  ),
  dependencies: base,
)

subdir('capture')
