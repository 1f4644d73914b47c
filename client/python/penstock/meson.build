# The package is put together here in the build folder, so that it can be used without installing.
python = import('python').find_installation('/usr/bin/python3', pure: false)
# Debian's Python searches this under both /usr and /usr/local. Meson's choice misses the latter.
python_folder = 'lib/python@0@/dist-packages/penstock'.format(python.language_version())
python_package = [
  python.extension_module(
    '_core',
    python_core_sources,
    dependencies: [
      arrays,
      bulk,
      python.dependency().as_system(),
      dependency('pybind11', include_type: 'system'),
    ],
    link_args: '-Wl,--exclude-libs,ALL',
    install: true,
    install_dir: python_folder,
  ),
]
python_files = [
  '__init__.py',
  '_appliance.py',
  '_arrays.py',
  '_core.pyi',
  '_dtypes.py',
  '_end.py',
  '_errors.py',
  '_files.py',
  '_parts.py',
  '_publisher.py',
  '_subscriber.py',
  '_turn.py',
  'py.typed',
]
foreach file : python_files
  python_package += import('fs').copyfile(file)
endforeach
install_data(python_files, install_dir: python_folder)
alias_target('python', python_package)
