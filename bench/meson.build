google_benchmark = [dependency('benchmark'), cpp.find_library('benchmark_main')]

rivals = static_library(
  'rivals',
  files('index/rivals.cpp'),
  dependencies: [ring_appliance, dependency('libhwy')],
  override_options: ['unity=off'],
)

players = static_library('players', files('player.cpp', 'quotes.cpp'), dependencies: [ring_appliance, allocator])
executable('penstock-fast-path', 'fast_path.cpp', link_with: players, dependencies: [ring_appliance, allocator])

executable(
  'penstock-bench',
  files(
    'bare_loop.cpp',
    'capturing.cpp',
    'chaining.cpp',
    'delivery.cpp',
    'fan_out.cpp',
    'index/changes.cpp',
    'index/match_quotes.cpp',
    'index/no_symbol.cpp',
    'journaling.cpp',
    'memif.cpp',
    'plain_worker.cpp',
    'two_cores.cpp',
    'two_workers.cpp',
    'whole_worker.cpp',
  ),
  link_with: [players, rivals],
  dependencies: [ring_appliance, allocator, google_benchmark, dependency('libhwy'), dependency('re2')],
)

executable(
  'penstock-bench-transforms',
  files('transforms.cpp'),
  dependencies: [transform, plant, allocator, google_benchmark],
)

subdir('ndr')
subdir('peers')
