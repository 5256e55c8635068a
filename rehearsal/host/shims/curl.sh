#!/bin/sh
# Leads the workload's ports on loopback to this copy of the app.
PATH=$REHEARSAL_PATH
set -f
# -q works only as the first argument.
[ "$1" != -q ] || shift

# A step's own request must not reach what else listens on this computer, such as its Consul agent.
case "$*" in
  *'-H X-Drain-Seconds-Left: '*)
    for url; do :; done
    address=${url#*://}
    address=${address%%/*}
    case "$*" in
      *" --unix-socket $REHEARSAL_HOST/"*) ;;
      *' --unix-socket '*) exit 7 ;;
      *) case " $REHEARSAL_PORTS" in *" ${address##*:}:"*) ;; *) exit 7 ;; esac ;;
    esac
    ;;
esac

for ports in $REHEARSAL_PORTS; do
  for address in 127.0.0.1 localhost 0.0.0.0 '[::1]'; do
    set -- --connect-to "$address:${ports%:*}:$address:${ports#*:}" "$@"
  done
done
exec curl -q "$@"
