wire = declare_dependency(
  link_with: static_library(
    'wire',
    files(
      'capture/pcapng_writer.cpp',
      'held_packets.cpp',
      'holes.cpp',
      'iextp.cpp',
      'moldudp64.cpp',
      'packet.cpp',
      'reorderer.cpp',
      'sequencer.cpp',
      'session.cpp',
    ),
    dependencies: [base, dependency('libxxhash')],
  ),
  dependencies: base,
)

subdir('capture')
subdir('cluster')
subdir('native')
subdir('twin')
