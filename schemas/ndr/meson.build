ndr = declare_dependency(
  link_with: static_library(
    'ndr',
    files(
      'check.cpp',
      'description/codec.cpp',
      'description/pairing.cpp',
      'description/rules.cpp',
      'description/traits.cpp',
      'fit.cpp',
      'format.cpp',
      'value.cpp',
    ),
    dependencies: [base, dependency('libxxhash')],
  ),
  dependencies: base,
)
