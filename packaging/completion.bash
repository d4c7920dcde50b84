# shellcheck shell=bash
# Completion for pmu-agent, pmu-top and pmuctl. Commands, options and choices come from the
# programs themselves, so there is no list here to keep up to date.

_pmu_offer() {
    mapfile -t COMPREPLY < <(compgen -P "${2-}" -W "$1" -- "${cur#"${2-}"}")
}

# The last item of a comma-separated list. $1 is the program being completed.
_pmu_events() {
    local pmuctl=${1%"${1##*/}"}pmuctl

    _pmu_offer "$("$pmuctl" list 2>/dev/null | sed -n 's/^\([^ ]*\)  \[.*/\1/p')" \
        "${cur%"${cur##*[,\{]}"}"
    __ltrim_colon_completions "$cur"
}

# $1 is the option's long name and $2 its value's. The rest is the command.
_pmu_value() {
    case "$1 $2" in
    --event*) _pmu_events "$3" ;;
    '--cgroup '*) _pmu_offer "$(find /sys/fs/cgroup -mindepth 1 -type d -printf '/%P\n' 2>/dev/null |
        grep -x '[[:alnum:]/._@:-]*')" ;;
    '--user '*) mapfile -t COMPREPLY < <(compgen -u -- "$cur") ;;
    *'-group '*) mapfile -t COMPREPLY < <(compgen -g -- "$cur") ;;
    *' PID'*) _pids ;;
    *' DIR') _filedir -d ;;
    *' FILE' | *' PATH') _filedir ;;
    # The help of an option with choices starts "one, two or three".
    *) _pmu_offer "$("${@:3}" --help | sed -nE "s/.* $1 $2 +(([a-z]+,? )+)or ([a-z]+).*/\1\3/p" |
        tr -d ,)" ;;
    esac
}

_pmu() {
    local cur prev words cword split help commands option value i
    _init_completion -s -n : || return

    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            _command_offset $((i + 1))
            return
        fi
    done

    local command=("$1")
    __expand_tilde_by_ref 'command[0]'
    help=$("${command[@]}" --help 2>/dev/null) || return
    commands=$(sed -n '/^Commands/,/^$/s/^  \([a-z-]*\) .*/\1/p' <<<"$help")
    if [[ $commands && $cword -gt 1 ]]; then
        command+=("${words[1]}")
        help=$("${command[@]}" --help 2>/dev/null) || return
    fi

    # A line for each option: its long name, its letter or a dot, and its value's name.
    help=$(sed -nE 's/^      --/  ., --/; s/^  (-.|\.), (--[^ ]+)( [^ ]+)?.*/\2 \1\3/p' <<<"$help")
    while read -r option i value; do
        if [[ $value && ($prev == "$option" || $prev == "${i#.}") ]]; then
            _pmu_value "$option" "$value" "${command[@]}"
            return
        fi
    done <<<"$help"

    if $split; then
        return
    elif [[ $cur != -* && $commands && $cword -eq 1 ]]; then
        _pmu_offer "$commands"
    elif [[ $cur != -* && ${command[1]-} == @(list|explain) ]]; then
        _pmu_events "${command[0]}"
    else
        _pmu_offer "$(cut -d ' ' -f 1 <<<"$help")"
    fi
}

complete -F _pmu pmu-agent pmu-top pmuctl
