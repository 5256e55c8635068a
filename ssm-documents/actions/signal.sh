act_signal() {
  timeout "$limit" systemctl kill --kill-who=main --signal="SIG$1" -- "$service" >&2 9>&- && return
  problem="SIG$1 could not be sent to $service."
  return 1
}
