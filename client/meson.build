client_libraries = [plant, schemas, ndr, wire, native, threads]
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
      'stream/inbox.cpp',
      'stream/layouts.cpp',
      'subscriber.cpp',
    ),
    dependencies: [client_libraries, dependency('libcurl', version: '>= 7.87')],
  ),
  dependencies: client_libraries,
)
