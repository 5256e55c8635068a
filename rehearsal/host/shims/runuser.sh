#!/bin/sh
# Runs `-u USER -- COMMAND` as the user of the rehearsal. The environment that a step sends on stdin loses its PATH,
# so that the shims stay in force.
if [ "$1 $3" != '-u --' ]; then
  echo 'A rehearsal supports only runuser -u USER -- COMMAND.' >&2
  exit 1
fi
shift 3
sed -z '/^PATH=/d' | "$@"
