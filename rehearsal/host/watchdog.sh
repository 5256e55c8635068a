#!/bin/sh
# Removes the host in the directory $1 once stdin closes, which it does however the rehearsal ends.
host=$1
read -r _

# Both the sessions that the host started, and whatever left them but kept the environment.
list_processes() {
  grep -lszxF "REHEARSAL_HOST=$host" /proc/[0-9]*/environ | cut -d/ -f3
  for session in "$host"/sessions/*; do
    [ ! -e "$session" ] ||
      grep -lsE "\) [^Z] [0-9]+ [0-9]+ ${session##*/} [^)]*\$" /proc/[0-9]*/stat | cut -d/ -f3
  done
}

# A process may fork while it is being killed.
for _ in $(seq 50); do
  pids=$(list_processes)
  [ -n "$pids" ] || break
  # shellcheck disable=SC2086
  kill -KILL $pids
  sleep 0.02
done
rm -rf "$host"
