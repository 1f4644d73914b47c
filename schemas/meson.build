subdir('ndr')
subdir('idl')

# Each built-in IDL file becomes a raw string literal.
as_literal = generator(
  find_program('sed'),
  arguments: ['-e', '1s/^/R"idl(/', '-e', '$a)idl"', '@INPUT@'],
  output: '@PLAINNAME@.inc',
  capture: true,
)

schemas = declare_dependency(
  link_with: static_library(
    'schemas',
    files(
      'binding.cpp',
      'catalog.cpp',
      'event.cpp',
      'layout.cpp',
      'meaning.cpp',
      'schema.cpp',
      'zone.cpp',
    ),
    as_literal.process('itch50.idl', 'iex_tops.idl', 'array.idl', 'file.idl'),
    dependencies: [idl, dependency('absl_time', include_type: 'system')],
  ),
  dependencies: idl,
)
