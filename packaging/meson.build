datadir = get_option('datadir')
manual = datadir / 'doc/cpuwhy'

install_data('../README.md', '../CHANGELOG.md', '../LICENSE', install_dir: manual)
install_subdir('../docs', install_dir: manual)
install_subdir('../examples', install_dir: manual)
install_man('libcpuwhy.3')

# Man pages and completions come from the option tables, by a program that has to run here.
if meson.can_run_host_binaries()
  describe = executable('describe', 'describe.c', 'man.c', 'offers.c', 'bash.c', 'zsh.c', dependencies: core,
                        c_args: '-DCPUWHY_MANUAL="@0@"'.format(get_option('prefix') / manual))
  custom_target('man', output: 'man1', command: [describe, 'man', '@OUTPUT@'],
                install: true, install_dir: get_option('mandir'))
  custom_target('bash', input: 'completion.bash', output: 'cpuwhy', command: [describe, 'bash', '@INPUT@', '@OUTPUT@'],
                install: true, install_dir: datadir / 'bash-completion/completions')
  # Debian's zsh looks in site-functions only below /usr/local.
  zsh = get_option('prefix') == '/usr' and import('fs').exists('/etc/debian_version') ? 'vendor-completions' : 'site-functions'
  custom_target('zsh', input: 'completion.zsh', output: '_cpuwhy', command: [describe, 'zsh', '@INPUT@', '@OUTPUT@'],
                install: true, install_dir: datadir / 'zsh' / zsh)
endif
