#compdef sendq sendqd
# zsh completion for sendq and sendqd. Commands and options are read from --help.

local program=${~words[1]} name line word action about MATCH MBEGIN MEND
local -a command specs subcommands match mbegin mend
local -A summaries

for line in ${(f)"$($program --help 2>/dev/null)"}; do
  [[ $line =~ '^ +-' ]] && break
  [[ $line =~ '^  ([a-z]+( [a-z]+)?) (.* )? ([^ ].*)$' ]] && summaries[$match[1]]=$match[4]
done

for word in ${words[2,CURRENT-1]}; do
  name="$command${command:+ }$word"
  (( ${+summaries[$name]} )) && command+=($word)
done

for name in ${(k)summaries}; do
  [[ $name =~ "^$command${command:+ }([a-z]+)\$" ]] && subcommands+=("$match[1]:$summaries[$name]")
done

for line in ${(f)"$($program $command --help 2>/dev/null)"}; do
  [[ $line =~ '^ +((-.), )?(--[a-z-]+) ([^ ]*) +(.*)$' ]] || continue
  case $match[3] in
    --format) action="(table json ${(M)command:#export})" action=${action/export/csv} ;;
    --state) action='(pending sending succeeded dead cancelled)' ;;
    --reason)
      action='(rejected attempts_exhausted deadline_exceeded outcome_unknown bad_response blocked)'
      ;;
    --request) action='(GET HEAD POST PUT PATCH DELETE OPTIONS)' ;;
    --state-dir) action='_files -/' ;;
    --socket | --config | --template | --upload-file) action=_files ;;
    *) action=' ' ;;
  esac
  about="[${${match[5]//\[/\\[}//\]/\\]}]${match[4]:+:${match[4]//:/\\:}:$action}"
  # A description may name more options of the same kind.
  for name in $match[3] ${${(M)${=match[5]}:#--*}%,}; do
    specs+=("*$name${match[4]:+=}$about")
  done
  [[ -n $match[2] ]] && specs+=("*$match[2]${match[4]:++}$about")
done

if (( $#subcommands )); then
  action='{_describe command subcommands}'
elif [[ $command == (batch|backup) ]]; then
  action=_files
else
  action=' '
fi
_arguments -s $specs "*: :$action"
