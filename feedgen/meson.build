feedgen = declare_dependency(
  link_with: static_library(
    'feedgen',
    files('day.cpp', 'listing.cpp', 'order_flow.cpp'),
    dependencies: base,
  ),
  dependencies: base,
)

feedgen_main = files('main.cpp')
