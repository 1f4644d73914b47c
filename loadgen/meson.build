# Apart, because the benchmarks need nothing else of this folder.
market = declare_dependency(
  link_with: static_library('market', files('workload/market.cpp'), dependencies: base),
  dependencies: base,
)

loadgen_libraries = [market, capture, client, config, nic, terminal]
loadgen = declare_dependency(
  link_with: static_library(
    'loadgen',
    files(
      'command_line.cpp',
      'measure/checker.cpp',
      'measure/findings.cpp',
      'measure/histogram.cpp',
      'measure/search.cpp',
      'measure/trial.cpp',
      'report/html.cpp',
      'report/json.cpp',
      'report/plot.cpp',
      'report/report.cpp',
      'report/tables.cpp',
      'report/text.cpp',
      'rig/channel.cpp',
      'rig/private_appliance.cpp',
      'rig/tester.cpp',
      'run.cpp',
      'settings.cpp',
      'workload/capture_workload.cpp',
      'workload/quotes_workload.cpp',
      'workload/tape.cpp',
      'workload/workload.cpp',
    ),
    dependencies: loadgen_libraries,
  ),
  dependencies: loadgen_libraries,
)

loadgen_main = files('main.cpp')
