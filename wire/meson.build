wire = declare_dependency(
  link_with: static_library('wire', files('moldudp64.cpp'), dependencies: base),
  dependencies: base,
)

subdir('capture')
