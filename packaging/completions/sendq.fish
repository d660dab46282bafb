# fish completion for sendq and sendqd. Commands and options are read from --help.

function __sendq_help
    set -l program (string replace -r '^~' $HOME -- (commandline -opc)[1])
    command -q $program; and $program $argv --help 2>/dev/null
end

# Prints each command, a tab and its summary.
function __sendq_commands
    __sendq_help | string replace -rf '^  (?!sendq )([a-z]+(?: [a-z]+)?) (?:.* )? (\S.*)$' '$1'\t'$2'
end

# Prints the words of the command that has been typed so far.
function __sendq_command
    set -l commands (__sendq_commands | string split -f1 \t)
    set -l typed
    for word in (commandline -opc)[2..]
        contains -- (string join -- ' ' $typed $word) $commands; and set -a typed $word
    end
    string join \n $typed
end

function __sendq_choices
    set -l typed (__sendq_command)
    if string match -q -- '-*' (commandline -ct)
        for line in (__sendq_help $typed | string match -re '^ +-')
            set -l about (string replace -r '^ +(-., )?--\S+ \S* +' '' -- $line)
            for option in (string match -ra -- '(?<= )(?:-\w(?=,)|--[a-z-]+)' $line)
                printf '%s\t%s\n' $option $about
            end
        end
    else
        __sendq_commands | string replace -rf '^'(string join ' ' $typed '([a-z]+\t)') '$1'
    end
end

# fish may load this file once for each program.
complete -e -c sendq
complete -e -c sendqd

complete -c sendq -c sendqd -f -a '(__sendq_choices)'
complete -c sendq -c sendqd -l state-dir -x -a '(__fish_complete_directories)'
complete -c sendq -c sendqd -l socket -l config -rF
complete -c sendq -l format -x -a 'table json (__sendq_command | string replace -f export csv)'
complete -c sendq -n '__fish_seen_subcommand_from batch backup' -F
complete -c sendq -n '__fish_seen_subcommand_from submit' -s T -l upload-file -rF
complete -c sendq -n '__fish_seen_subcommand_from submit' -s X -l request -x \
    -a 'GET HEAD POST PUT PATCH DELETE OPTIONS'
complete -c sendq -n '__fish_seen_subcommand_from wait list export cancel dead' -l state -x \
    -a 'pending sending succeeded dead cancelled'
complete -c sendq -n '__fish_seen_subcommand_from wait list export cancel dead' -l reason -x \
    -a 'rejected attempts_exhausted deadline_exceeded outcome_unknown bad_response blocked'
