#!/bin/sh
# Hands the arguments to the host, which answers with an exit code and the output.
PATH=$REHEARSAL_PATH
reply=$(printf '%s\0' "$@" |
  curl -q --silent --noproxy '*' --unix-socket "$REHEARSAL_HOST/systemd.sock" --data-binary @- "http://localhost/${0##*/}") || exit 1
status=${reply%% *} output=${reply#* }
case $status in
  0 | 3) [ -z "$output" ] || printf '%s\n' "$output" ;;
  *) [ -z "$output" ] || printf '%s\n' "$output" >&2 ;;
esac
exit "$status"
