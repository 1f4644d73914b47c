idl = declare_dependency(
  link_with: static_library(
    'idl',
    files(
      '../tokens.cpp',
      'declaration.cpp',
      'idl.cpp',
      'layout/fields.cpp',
      'layout/layout.cpp',
      'layout/placement.cpp',
      'syntax/annotations.cpp',
      'syntax/cursor.cpp',
      'syntax/definitions.cpp',
      'syntax/enumerations.cpp',
      'syntax/expression.cpp',
      'syntax/literals.cpp',
      'syntax/records.cpp',
      'syntax/scopes.cpp',
      'syntax/types.cpp',
      'text/files.cpp',
      'text/macros.cpp',
      'text/preprocessor.cpp',
      'text/source.cpp',
      'tree.cpp',
    ),
    dependencies: ndr,
  ),
  dependencies: ndr,
)

idl_gen = declare_dependency(
  link_with: static_library(
    'idl_gen',
    files('gen/declarations.cpp', 'gen/header.cpp', 'gen/names.cpp', 'gen/tables.cpp'),
    dependencies: [idl, dependency('libxxhash')],
  ),
  dependencies: idl,
)
