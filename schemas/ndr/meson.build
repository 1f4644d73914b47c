ndr = declare_dependency(
  link_with: static_library(
    'ndr',
    files(
      'value.cpp',
    ),
    dependencies: base,
  ),
  dependencies: base,
)
