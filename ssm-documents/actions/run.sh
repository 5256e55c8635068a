MAX_LOG_BYTES=2000
logs_left=3

# Runs the user's command $1. With a second argument, its stdout is the answer.
#
# A child that the command leaves behind keeps the pipe open. So the newlines that follow the command fill
# head's quota, and a detached cat takes whatever comes later: nothing blocks, and nothing gets SIGPIPE.
act_run() {
  output=$(
    exec 9>&-
    {
      (
        if [ $# -gt 1 ]; then
          limit_answer_size
          exec >"$scratch"
        fi
        ASG_DRAIN_SECONDS_LEFT=$seconds_left exec timeout -s KILL "$limit" sh -c -- "$1"
      ) </dev/null
      echo $? >"$scratch.status"
      yes '' 2>/dev/null | head -c "$MAX_LOG_BYTES"
    } 2>&1 | {
      head -c "$MAX_LOG_BYTES"
      exec 3<&0 >/dev/null 2>&1
      cat <&3 &
    }
  )
  run_status=unknown
  read -r run_status <"$scratch.status"
  rm -f "$scratch.status"
  if [ -n "$output" ] && [ "$logs_left" -gt 0 ]; then
    logs_left=$((logs_left - 1))
    printf '%s\n' "$output" >&2
  fi
  case $run_status in
    0) return 0 ;;
    137) problem="The command was killed. Its limit was $limit s." ;;
    *) problem="The command exited with code $run_status." ;;
  esac
  return 1
}
