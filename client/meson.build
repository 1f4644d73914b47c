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
      'publishing/outlets.cpp',
      'stream/causal_merge.cpp',
      'stream/consumer_code.cpp',
      'stream/direct_line.cpp',
      'stream/failover.cpp',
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

peers = declare_dependency(
  link_with: static_library(
    'peers',
    files('peers/introductions.cpp', 'peers/links.cpp', 'peers/mesh.cpp'),
    dependencies: client,
  ),
  dependencies: client,
)

arrays = declare_dependency(
  link_with: static_library(
    'arrays',
    files(
      'arrays/assembly.cpp',
      'arrays/consumer.cpp',
      'arrays/messages.cpp',
      'arrays/overlap.cpp',
      'arrays/packer.cpp',
      'arrays/part.cpp',
      'arrays/pipeline.cpp',
      'arrays/producer.cpp',
    ),
    dependencies: peers,
  ),
  dependencies: peers,
)

bulk = declare_dependency(
  link_with: static_library(
    'files',
    files(
      'files/attributes.cpp',
      'files/coding/piece.cpp',
      'files/coding/span.cpp',
      'files/disk/folder.cpp',
      'files/disk/lineage.cpp',
      'files/disk/memo.cpp',
      'files/disk/part_file.cpp',
      'files/disk/shelf.cpp',
      'files/ending.cpp',
      'files/manifest.cpp',
      'files/net/multicast.cpp',
      'files/net/reception.cpp',
      'files/net/transfer.cpp',
      'files/net/uplink.cpp',
      'files/offer.cpp',
      'files/receiver.cpp',
      'files/sender.cpp',
      'files/swarm/caster.cpp',
      'files/swarm/dealer.cpp',
      'files/swarm/download.cpp',
      'files/swarm/fetcher.cpp',
      'files/swarm/holdings.cpp',
      'files/swarm/messages.cpp',
      'files/swarm/seed.cpp',
      'files/swarm/uploads.cpp',
    ),
    dependencies: [peers, dependency('libisal'), dependency('libsodium')],
  ),
  dependencies: peers,
)

subdir('c')
