# A static library with no pkg-config file. Its symbols stay private to whatever links it.
asmjit = declare_dependency(
  dependencies: cpp.find_library('asmjit'),
  link_args: '-Wl,--exclude-libs,libasmjit.a',
)

jit = declare_dependency(
  link_with: static_library(
    'jit',
    files('builder.cpp', 'code_pages.cpp', 'function.cpp', 'interpreter.cpp', 'x86.cpp'),
    cpp_args: '-DASMJIT_STATIC',
    gnu_symbol_visibility: 'hidden',
    dependencies: [base, asmjit],
  ),
  dependencies: base,
)
