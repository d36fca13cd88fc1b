# Never sanitized: it goes into programs that are not. It stays loaded, because threads call it as they end.
libcpuwhy = both_libraries('cpuwhy', 'shared_table.c', 'group.c', 'region.c', include_directories: arch, version: '1.0.0',
                           dependencies: dependency('threads'), link_args: '-Wl,-z,nodelete',
                           override_options: ['b_sanitize=none'], install: true)
install_headers('cpuwhy.h')
import('pkgconfig').generate(libcpuwhy, name: 'cpuwhy',
                             description: 'Time and hardware counters around regions of your own code')

# For the tests to measure.
executable('marked', '../tests/regions/marked.c', link_with: libcpuwhy.get_static_lib(),
           dependencies: dependency('threads'), override_options: ['b_sanitize=none'])
