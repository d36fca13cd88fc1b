project('cpuwhy', 'c', version: '0.2.0', license: 'MIT', meson_version: '>= 0.61',
        default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-DCPUWHY_VERSION="@0@"'.format(meson.project_version()),
                      '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wno-missing-field-initializers',
                      language: 'c')
arch = host_machine.cpu_family()

dependencies = [cc.find_library('m'), cc.find_library('iberty', static: true), dependency('threads')]
foreach name : ['glib-2.0', 'libdw', 'libelf', 'zlib']
  dependencies += dependency(name, include_type: 'system')
endforeach
# Each shared library adds to the start-up of every command.
foreach name : ['jansson', 'lzma', 'zstd']
  dependencies += cc.find_library(name, static: true)
endforeach
if arch == 'x86_64'
  dependencies += cc.find_library('Zydis')
else
  # Capstone's other architectures would bring 4 MB, and 75,000 relocations to every start-up. Loading it on first need is
  # no way out: the static file can load nothing. Were these private names to change, the link would only grow.
  foreach other : ['ARM', 'EVM', 'M680X', 'M68K', 'Mips', 'PPC', 'Sparc', 'SystemZ', 'TMS320C64x', 'X86', 'XCore']
    dependencies += declare_dependency(link_args: '-Wl,--defsym=@0@_global_init=0,--defsym=@0@_option=0'.format(other))
  endforeach
  dependencies += cc.find_library('capstone', static: true)
endif

# The Makefile reconfigures when a file comes or goes, so a new cause or test is one new file.
list = find_program('tools/list-files')
data = run_command(list, 'data', check: true).stdout().split()
sources = run_command(list, 'sources', arch, check: true).stdout().split()
if get_option('b_sanitize') != 'none'
  sources += 'tests/sanitizer/interning.c'
endif
generated = [
  custom_target('data', input: data, output: 'embedded.c',
                command: [find_program('tools/embed.py'), '@OUTPUT@', meson.project_source_root() / 'data', '@INPUT@']),
  custom_target('rule-list', input: run_command(list, 'causes', check: true).stdout().split(), output: 'rule_list.h',
                capture: true, command: [find_program('tools/list-rules'), '@INPUT@']),
  custom_target('syscall-names', output: 'syscall_names.h', capture: true,
                command: [find_program('tools/syscall-names'), cc.cmd_array()]),
]

includes = include_directories('src')
layers = static_library('core', sources, generated, include_directories: includes, dependencies: dependencies)
core = declare_dependency(link_with: layers, include_directories: includes, dependencies: dependencies)
cpuwhy = executable('cpuwhy', 'src/cli/main.c', dependencies: core, install: true)

subdir('lib')
subdir('packaging')
if get_option('tests')
  subdir('tests')
endif

executable('sensitivity', 'benchmarks/accuracy/sensitivity.c', dependencies: core, build_by_default: false)
