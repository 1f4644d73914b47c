terminal = declare_dependency(
  link_with: static_library(
    'terminal',
    files('printable.cpp', 'usage.cpp'),
    dependencies: [base, dependency('CLI11')],
  ),
  dependencies: base,
)

subdir('daemon')
subdir('penctl')
