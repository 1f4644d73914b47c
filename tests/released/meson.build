suites += {'released': [files('wire_test.cpp'), [arrays, bulk, cluster_links, twin]]}
