test_support = declare_dependency(
  link_with: static_library('test_support', files('events.cpp'), dependencies: [schemas, wire]),
  dependencies: [schemas, wire],
)
