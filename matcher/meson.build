matcher = declare_dependency(
  link_with: static_library(
    'matcher',
    files(
      'event_reader.cpp',
      'followed_orders.cpp',
      'index/index.cpp',
      'index/key.cpp',
      'index/key_reader.cpp',
      'index/leaf.cpp',
      'index/normal_form.cpp',
      'index/perfect_hash.cpp',
      'index/sieve.cpp',
      'index/trie.cpp',
      'language/evaluator.cpp',
      'language/number.cpp',
      'language/parser.cpp',
      'language/typing.cpp',
      'rule.cpp',
      'selector.cpp',
    ),
    # GCC 12 otherwise packs neighbouring stores into vectors, which costs more than it saves.
    cpp_args: '-fno-tree-slp-vectorize',
    dependencies: [
      schemas,
      dependency('absl_flat_hash_map', include_type: 'system'),
      dependency('libhwy'),
      dependency('tbb'),
    ],
  ),
  dependencies: [schemas, dependency('absl_function_ref', include_type: 'system')],
)
