# The app's own account of its items. It is noted with each sample, since an app that has ended cannot be asked.

note_items() {
  # A restarted app counts from zero, and knows nothing of what the last run held.
  read -r first_unit_id <"$state/unit$suffix"
  runs_are_among "$first_unit_id" || return 0
  count_problem=${problem:-}
  if [ -n "$items_in_count" ]; then
    [ "$count" = '?' ] || store_items
  else
    (allow "$items_ms" "$finish_by" 1 && items_action 2>/dev/null) && store_items
  fi
  problem=$count_problem
}

store_items() {
  read_numbers "completed${newline}cancelled${newline}unknown" || return 0
  totals=$numbers completed=${numbers%% *} held=$count
  read_line "$state/items$suffix"
  if [ -z "$items_in_count" ] && read_numbers active; then
    held=${numbers% }
  elif [ "$held" = '?' ]; then
    held=${line##* }
  fi
  [ "$totals${held:-0}" = "$line" ] || replace_file "$state/items$suffix" "$totals${held:-0}"
}

# Sets $numbers to the fields in $1, each followed by a space. Fails unless the shell can add them all up.
read_numbers() {
  read_answer field "$1" || return 1
  numbers=''
  while read -r digits; do
    case $digits in
      '' | *[!0-9]* | 0?* | ????????????????*) return 1 ;;
    esac
    numbers="$numbers$digits "
  done <<END
$value
END
}

# The sum over all services. What an app held when it crashed or was killed is unknown.
report_items() {
  set --
  for number in $services; do
    use_service "$number"
    [ -e "$state/items$suffix" ] || continue
    read -r completed cancelled unknown held <"$state/items$suffix"
    { read_result "Stop$suffix" && [ "$status" = failed ]; } || held=0
    set -- $((${1:-0} + completed)) $((${2:-0} + cancelled)) $((${3:-0} + unknown + held))
  done
  [ $# = 0 ] || echo "$drain items $*"
}
