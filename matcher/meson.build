matcher_libraries = [
  schemas,
  jit,
  dependency('absl_flat_hash_map', include_type: 'system'),
  dependency('absl_function_ref', include_type: 'system'),
]
# GCC 12 otherwise packs neighbouring stores into vectors, which costs more than it saves.
matcher_arguments = '-fno-tree-slp-vectorize'

# The part that libpenstock has too, which needs neither Hyperscan nor TBB.
language = declare_dependency(
  link_with: static_library(
    'language',
    files(
      'covering.cpp',
      'event_reader.cpp',
      'language/digest.cpp',
      'language/evaluator.cpp',
      'language/key.cpp',
      'language/key_set.cpp',
      'language/names.cpp',
      'language/normal_form.cpp',
      'language/number.cpp',
      'language/parser.cpp',
      'language/patterns.cpp',
      'language/stateless_filter.cpp',
      'language/typing.cpp',
      'language/typing_names.cpp',
      'language/typing_patterns.cpp',
      'language/typing_recalls.cpp',
      'memory/keys.cpp',
    ),
    cpp_args: matcher_arguments,
    dependencies: [matcher_libraries, dependency('libxxhash')],
  ),
  dependencies: [schemas, jit],
)
subdir('transform')

# Highway has a file include itself for each instruction set, so each is compiled alone.
matcher_vectors = static_library(
  'matcher_vectors',
  files('index/key_reader.cpp', 'trie/sieve.cpp'),
  cpp_args: matcher_arguments,
  dependencies: [matcher_libraries, dependency('libhwy')],
  override_options: ['unity=off'],
)

# ThreadSanitizer would see TBB's templates race, as it cannot see the library order them.
unwatched = get_option('b_sanitize') == 'thread' ? ['-fno-sanitize=thread', '-DPENSTOCK_TSAN'] : []
matcher_parallel = static_library(
  'matcher_parallel',
  files('parallel.cpp'),
  cpp_args: unwatched,
  dependencies: [matcher_libraries, dependency('tbb')],
)

matcher = declare_dependency(
  link_with: static_library(
    'matcher',
    files(
      'burst_reader.cpp',
      'explain.cpp',
      'index/finisher.cpp',
      'index/index.cpp',
      'index/search.cpp',
      'index/walk.cpp',
      'memory/counting.cpp',
      'memory/memory.cpp',
      'memory/open_orders.cpp',
      'memory/window.cpp',
      'residual/code_cache.cpp',
      'residual/generator.cpp',
      'rule.cpp',
      'rules/column_table.cpp',
      'rules/packed_term.cpp',
      'rules/packer.cpp',
      'rules/recipients.cpp',
      'rules/rule_book.cpp',
      'selection.cpp',
      'selector.cpp',
      'text/lexicon.cpp',
      'text/regex_database.cpp',
      'text/regex_set.cpp',
      'trie/branch.cpp',
      'trie/child_table.cpp',
      'trie/leaf.cpp',
      'trie/strategy.cpp',
      'trie/trie.cpp',
      'warnings.cpp',
    ),
    cpp_args: matcher_arguments,
    link_with: [matcher_parallel, matcher_vectors],
    dependencies: [
      language,
      matcher_libraries,
      cpp.find_library('hs_runtime'),
      dependency('libxxhash'),
      threads,
    ],
  ),
  dependencies: [language, matcher_libraries],
)
regex_compiler_main = files('text/compiler_main.cpp')
