gtest = [dependency('gtest', main: true), dependency('gmock')]

# Each folder adds its programs to this: name -> [sources, dependencies].
suites = {}
subdir('support')
subdir('base')
subdir('config')
subdir('jit')
subdir('schemas')
subdir('matcher')
subdir('wire')
subdir('feedgen')
subdir('plant')
subdir('journal')
subdir('client')
subdir('nic')
subdir('dataplane')
subdir('delivery')
subdir('ctl')
subdir('cluster')
subdir('loadgen')
subdir('released')
subdir('fuzz')

foreach name, suite : suites
  program = executable(name + '_test', suite[0], dependencies: [suite[1], gtest, allocator])
  test(name, program, protocol: 'gtest', workdir: meson.project_source_root(), timeout: 600)
endforeach
