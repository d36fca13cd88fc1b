#compdef cpuwhy
# The functions after this one are made from cpuwhy's option tables.

_cpuwhy_dispatch() {
    local -a subcommands
    _cpuwhy_commands
    if ((CURRENT > 2 && $+functions[_cpuwhy_for_$words[2]])); then
        shift words
        ((CURRENT--))
        _cpuwhy_for_$words[1]
    elif ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then
        _describe command subcommands
    else
        _cpuwhy_for_run
    fi
}
