project(
  'penstock',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0',
  default_options: [
    'b_ndebug=true',
    'cpp_std=c++20',
    'debug=false',
    'optimization=2',
    # Most of a file's time goes on library headers, so files are compiled and linted in groups.
    # Names that are local to a file must therefore differ within a library.
    'unity=on',
    'unity_size=20',
    'warning_level=3',
    'werror=true',
  ],
)

cpp = meson.get_compiler('cpp')
# Settings structs are filled by name, and the fields left out keep their defaults.
add_project_arguments('-Wshadow', '-Wno-missing-field-initializers', language: 'cpp')
add_project_arguments('-DPENSTOCK_VERSION="@0@"'.format(meson.project_version()), language: 'cpp')
# GCC otherwise spends a quarter of its time collecting its own garbage.
if cpp.get_id() == 'gcc'
  add_project_arguments('--param=ggc-min-heapsize=1000000', language: 'cpp')
endif
root = include_directories('.')
threads = dependency('threads')

# The sanitizers bring their own allocator.
allocator = []
if get_option('b_sanitize') == 'none'
  allocator = declare_dependency(
    compile_args: '-DPENSTOCK_JEMALLOC',
    link_args: ['-Wl,--push-state,--no-as-needed', '-ljemalloc', '-Wl,--pop-state'],
  )
endif

# In dependency order: a folder uses only those above it.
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
subdir('client/python')
subdir('nic')
subdir('dataplane')
subdir('ctl')
subdir('loadgen')
subdir('bin')
subdir('packaging')

if get_option('tests')
  subdir('tests')
  # Times under a sanitizer would mean nothing.
  if get_option('b_sanitize') == 'none'
    subdir('bench')
  endif
endif
