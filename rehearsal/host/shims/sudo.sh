#!/bin/sh
# Runs the command as the user of the rehearsal, with the shims still on its PATH.
while :; do
  case $1 in
    -u | -g | --user | --group) shift 2 ;;
    -*) shift ;;
    *) exec env -- "$@" ;;
  esac
done
