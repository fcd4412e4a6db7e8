# shellcheck shell=bash
# Bash completion for abut. It reads the commands, options and components from the command's own help and lists.

# _abut_offer WORDS: completes the present word from a list.
_abut_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "${COMP_WORDS[COMP_CWORD]}")
}

# _abut_listed ARGUMENT...: the first word of each indented line that the command prints.
_abut_listed() {
    "${COMP_WORDS[0]}" "$@" 2>/dev/null | awk '/^  [^ ]/ && $1 != "abut" {print $1}'
}

# An empty reply leaves the word to the shell, which offers files.
_abut() {
    local command=${COMP_WORDS[1]} word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} value
    COMPREPLY=()
    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
        _abut_offer "help $(_abut_listed --help)"
    elif [[ $word == -* ]]; then
        _abut_offer "$(_abut_listed help "$command")"
    elif [[ $before == --* ]]; then
        value=$("${COMP_WORDS[0]}" help "$command" 2>/dev/null | awk -v option="$before" '$1 == option {print $2}')
        case $value in
        DIR) mapfile -t COMPREPLY < <(compgen -d -- "$word") && compopt -o filenames 2>/dev/null ;;
        *'|'*) _abut_offer "${value//|/ }" ;;
        esac
    else
        case $command in
        describe) _abut_offer "$(_abut_listed components)" ;;
        pairs) _abut_offer "$("${COMP_WORDS[0]}" pairs 2>/dev/null | grep '^[^ ]')" ;;
        new) ((COMP_CWORD > 2)) || _abut_offer "$("${COMP_WORDS[0]}" help new | awk 'NR == 1 {print $4}' | tr '|' ' ')" ;;
        esac
    fi
    return 0
}

complete -o default -F _abut abut
