public_headers = declare_dependency(include_directories: include_directories('include'))

description = declare_dependency(
  link_with: static_library('description', files('description.cpp'), dependencies: [ndr, public_headers]),
  dependencies: [ndr, public_headers],
)

client_libraries = [description, plant, schemas, ndr, wire, native, threads, transform]
client = declare_dependency(
  link_with: static_library(
    'client',
    files(
      'api_client.cpp',
      'appliance.cpp',
      'http.cpp',
      'lease.cpp',
      'os/datagram_socket.cpp',
      'os/doorbell.cpp',
      'os/process.cpp',
      'publisher.cpp',
      'publishing/demand_watch.cpp',
      'publishing/direct_peers.cpp',
      'publishing/dispatch.cpp',
      'stream/causal_merge.cpp',
      'stream/consumer_code.cpp',
      'stream/direct_line.cpp',
      'stream/inbox.cpp',
      'stream/layouts.cpp',
      'stream/live_stream.cpp',
      'stream/queue_member.cpp',
      'subscriber.cpp',
    ),
    dependencies: [client_libraries, dependency('libcurl', version: '>= 7.87')],
  ),
  dependencies: client_libraries,
)

subdir('c')
