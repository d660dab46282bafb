# shellcheck shell=bash
# bash completion for sendq and sendqd. Commands and options are read from --help.

# Prints the commands of the program $1, such as "show" and "dead retry", one a line.
_sendq_commands() {
  "$1" --help 2>/dev/null | sed -En '/^ +-/q; s/^  ([a-z]+( [a-z]+)?) .*/\1/p'
}

_sendq() {
  local program=${1/#\~/$HOME} current=$2 previous=$3 commands word choices command=()
  # bash splits --state=dead into three words.
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}

  commands=$(_sendq_commands "$program")
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if grep -qxF -e "${command[*]}${command:+ }$word" <<<"$commands"; then command+=("$word"); fi
  done

  case $previous in
    --format) choices='table json' && [[ ${command[*]} == export ]] && choices+=' csv' ;;
    --state) choices='pending sending succeeded dead cancelled' ;;
    --reason)
      choices='rejected attempts_exhausted deadline_exceeded outcome_unknown bad_response blocked'
      ;;
    --request | -X) choices='GET HEAD POST PUT PATCH DELETE OPTIONS' ;;
    --state-dir | --socket | --config) choices='' ;;
    *)
      if [[ $current == -* ]]; then
        choices=$("$program" "${command[@]}" --help 2>/dev/null | grep -E '^ +-' |
          grep -oE -e '--[a-z][a-z-]*')
      else
        choices=$(sed -n "s/^${command[*]}${command:+ }\([a-z]*\)$/\1/p" <<<"$commands")
      fi
      ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}

complete -o default -F _sendq sendq sendqd
