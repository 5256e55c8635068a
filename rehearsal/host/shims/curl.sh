#!/bin/sh
# Leads the workload's ports on loopback to this copy of the app.
PATH=$REHEARSAL_PATH
set -f
# -q works only as the first argument.
[ "$1" != -q ] || shift
for ports in $REHEARSAL_PORTS; do
  for address in 127.0.0.1 localhost 0.0.0.0 '[::1]'; do
    set -- --connect-to "$address:${ports%:*}:$address:${ports#*:}" "$@"
  done
done
exec curl -q "$@"
