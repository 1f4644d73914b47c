compressors = [dependency('zlib'), dependency('liblzma'), dependency('libzstd')]
capture = declare_dependency(
  link_with: static_library(
    'capture',
    files(
      'datagram.cpp',
      'decompressor.cpp',
      'event_reader.cpp',
      'feed_file.cpp',
      'input.cpp',
      'lines.cpp',
      'output.cpp',
      'pcap.cpp',
      'pcapng.cpp',
      'skipped.cpp',
    ),
    dependencies: [wire, compressors],
  ),
  dependencies: wire,
)
