exports = meson.current_source_dir() / 'exports.map'
libpenstock = shared_library(
  'penstock',
  ['arrays.cpp', 'files.cpp', 'penstock.cpp'],
  dependencies: [arrays, bulk],
  link_args: ['-Wl,--version-script=' + exports, '-Wl,--gc-sections'],
  link_depends: exports,
  version: '1.0.0',  # of the binary interface, not of the release
  install: true,
)
install_subdir('../include', install_dir: get_option('includedir'), strip_directory: true)

# With the library as its first argument, this would ask users for our dependencies' headers.
import('pkgconfig').generate(
  name: 'penstock',
  description: 'Publish and subscribe through a Penstock appliance',
  libraries: ['-L${libdir}', '-lpenstock'],
)
