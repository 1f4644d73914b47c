# Python cannot load an extension that was built for a sanitizer.
if get_option('b_sanitize') == 'none'
  python_core_sources = files('arrays.cpp', 'dicts.cpp', 'files.cpp', 'module.cpp', 'rows.cpp')
  subdir('penstock')
endif
