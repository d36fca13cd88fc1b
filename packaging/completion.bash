# bash completion for cpuwhy. The functions at the end are made from its option tables.

_cpuwhy_words() { mapfile -t COMPREPLY < <(compgen -W "$*" -- "$cur"); }

# Hands over to the measured program's own completion once its name is reached. bash splits words at = and : too.
_cpuwhy_program() {
    local i
    for ((i = first; i < COMP_CWORD; i++)); do
        case ${COMP_WORDS[i]} in
        --) _command_offset $((i + 1)); return 0 ;;
        [=:]) ((i++)) ;;
        -*) [[ "$valued " == *" ${COMP_WORDS[i]} "* && ${COMP_WORDS[i + 1]} != = ]] && ((i++)) ;;
        *) _command_offset $i; return 0 ;;
        esac
    done
    [[ $i -eq $COMP_CWORD && $i -gt 1 && ${COMP_WORDS[i]} != [-=:]* ]] || return 1
    _command_offset $i
    return 0
}

_cpuwhy() {
    local cur prev words cword split
    _init_completion -s || return
    local command=run first=1 commands options valued operands
    _cpuwhy_commands
    [[ $cword -gt 1 && "$commands " == *" ${words[1]} "* ]] && command=${words[1]} first=2
    _cpuwhy_options
    if [[ $operands == _cpuwhy_program ]] && _cpuwhy_program; then
        return
    elif [[ "$valued " == *" $prev "* ]]; then
        _cpuwhy_value
    elif [[ $cur == -* ]]; then
        _cpuwhy_words "$options"
    elif ((cword == 1)); then
        _cpuwhy_words "$commands"
    else
        $operands
    fi
}

complete -F _cpuwhy cpuwhy
