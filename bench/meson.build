google_benchmark = [dependency('benchmark'), cpp.find_library('benchmark_main')]

benchmarks = executable(
  'penstock-bench',
  files('chaining.cpp', 'player.cpp', 'plain_worker.cpp', 'quotes.cpp', 'whole_worker.cpp'),
  dependencies: [ring_appliance, allocator, google_benchmark],
)
benchmark('all', benchmarks, timeout: 600)

subdir('ndr')
