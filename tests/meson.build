environment = environment({
  'CPUWHY': cpuwhy.full_path(),
  'G_TEST_SRCDIR': meson.current_source_dir(),
  'G_TEST_BUILDDIR': meson.current_build_dir(),
  'XDG_CACHE_HOME': meson.current_build_dir() / 'cache',
  'G_SLICE': 'always-malloc',
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
  'PYTHONDONTWRITEBYTECODE': '1',
})
fs = import('fs')

# Programs for the tests to measure. They are never sanitized: the sanitizer's own work would be what is measured.
programs = []
foreach file : run_command(list, 'test-programs', check: true).stdout().split()
  programs += executable(fs.stem(file), '..' / file, dependencies: dependency('threads'), build_by_default: false,
                         override_options: ['b_sanitize=none', 'optimization=2', 'debug=true'])
endforeach

# cpuwhy with a log of each stack that it walks, for the tests and benchmarks of runtimes.
programs += executable('cpuwhy-walks', '../src/cli/main.c', 'walks/log.c', dependencies: core,
                       link_args: '-Wl,--wrap=stack_walk', build_by_default: false)

# And one to which a process often seems to have ended.
programs += executable('cpuwhy-vanishing', '../src/cli/main.c', 'walks/vanishing.c', dependencies: core,
                       link_args: '-Wl,--wrap=open64,--wrap=g_file_read_link,--wrap=g_dir_open,--wrap=process_vm_readv',
                       build_by_default: false)

support = []
foreach file : run_command(list, 'test-support', check: true).stdout().split()
  support += files('..' / file)
endforeach
support_library = static_library('support', support, dependencies: core, build_by_default: false)

# Only `make fuzz` builds this, with clang.
executable('fuzzer', 'fuzz/main.c', link_with: support_library, dependencies: core, link_args: '-fsanitize=fuzzer',
           build_by_default: false)

foreach file : run_command(list, 'tests', check: true).stdout().split()
  test(fs.stem(file),
       executable(fs.stem(file), '..' / file, link_with: support_library, dependencies: core, build_by_default: false),
       env: environment, depends: [cpuwhy, programs], protocol: 'tap', timeout: 300)
endforeach

foreach file : run_command(list, 'test-scripts', check: true).stdout().split()
  test(fs.stem(file), find_program('python3'), args: files('tap.py', '..' / file),
       env: environment, depends: [cpuwhy, programs], protocol: 'tap', timeout: 600)
endforeach
