#!/bin/sh
# pgrep, pkill, pidof and killall, confined to the sessions that this host started.
PATH=$REHEARSAL_PATH
sessions=''
for session in "$REHEARSAL_HOST"/sessions/*; do
  sessions=${sessions:+$sessions,}${session##*/}
done

for argument; do
  case $argument in
    # Inverting the match would invert the confinement too.
    --inv* | -v* | -[!-]*v*)
      echo "A rehearsal does not support ${0##*/} $argument." >&2
      exit 2
      ;;
  esac
done

# Our --session comes last, where it overrides any other.
case ${0##*/} in
  pidof) exec pgrep -x -d ' ' "$@" --session "$sessions" ;;
  killall) exec pkill -x "$@" --session "$sessions" ;;
  *) exec "${0##*/}" "$@" --session "$sessions" ;;
esac
