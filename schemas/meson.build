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
    files('catalog.cpp', 'event.cpp', 'idl.cpp', 'layout.cpp', 'meaning.cpp', 'schema.cpp'),
    as_literal.process('itch50.idl'),
    dependencies: idl,
  ),
  dependencies: idl,
)
