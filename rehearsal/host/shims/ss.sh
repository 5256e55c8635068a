#!/bin/sh
# Shows this copy of the app on the workload's ports.
PATH=$REHEARSAL_PATH
for argument; do
  shift
  case $argument in
    --k* | -K* | -[!-]*K*)
      echo 'A rehearsal does not close sockets with ss.' >&2
      exit 1
      ;;
  esac
  for ports in $REHEARSAL_PORTS; do
    port=${ports%:*}
    case $argument in
      *":$port" | *":$port"[!0-9]*) argument=${argument%%":$port"*}:${ports#*:}${argument#*":$port"} ;;
    esac
  done
  set -- "$@" "$argument"
done

renumber=''
for ports in $REHEARSAL_PORTS; do
  # Whatever has the workload's port on this computer is not the app.
  [ "${ports%:*}" = "${ports#*:}" ] || renumber="$renumber s/:${ports%:*}\\b/:0/g; s/:${ports#*:}\\b/:${ports%:*}/g;"
done
sockets=$(ss "$@") || exit
[ -z "$sockets" ] || printf '%s\n' "$sockets" | sed "$renumber"
