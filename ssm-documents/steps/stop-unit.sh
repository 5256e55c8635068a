# The stop goes on after a fault, and the first fault is the one that is reported.
step_Stop() {
  begin_finishing "$stop_ms"
  stop_by=$((now + limit_ms)) stop_limit=$limit fault=''
  read_unit
  case $unit_load in
    '') fault="systemd did not answer about $service." ;;
    not-found) fault="The unit $service was not found." ;;
    *) unit_is_undisturbed || fault=$problem ;;
  esac
  [ "$unit_id" != none ] || fault=${fault:-The app was not running.}

  [ -z "$stop_kind" ] || stop_by_action
  # After an action, this cancels the restart that the unit may have coming.
  stop_by_systemd
  judge_exit
  [ -z "$fault" ] || end_step failed "$fault"
  end_step ok
}

stop_by_action() {
  if ! "act_$stop_kind" "$stop_target"; then
    fault=${fault:-$problem}
    [ "$mode" != keep ] || end_step failed "$fault"
    return
  fi
  stopping_unit_id=$unit_id
  while [ "$unit_id" != none ] && [ "$unit_id" = "$stopping_unit_id" ]; do
    [ "$now" -lt "$stop_by" ] || give_up
    sleep_until $((now + 20))
    refresh_unit
  done
  [ "$unit_id" = none ] || fault=${fault:-systemd restarted the app before its exit could be read.}
  judge_exit
}

# systemctl stop exits 0 even when systemd had to kill the app, so only the state of the unit counts.
stop_by_systemd() {
  allow "$stop_ms" "$stop_by" 200
  timeout "$limit" systemctl stop -- "$service" >&2 9>&-
  systemctl_status=$?
  case $systemctl_status in
    # 5: not loaded, as a transient unit is once it has ended cleanly.
    0 | 5) ;;
    124) give_up ;;
    *) fault=${fault:-systemctl stop exited with code $systemctl_status.} ;;
  esac
  read_unit
  [ "$unit_id" = none ] || fault=${fault:-The app is running again after its stop.}
}

# 143 is how a JVM or a shell says that SIGTERM ended it.
judge_exit() {
  case $unit_result:$exit_kind:$exit_status in
    success:* | exit-code:1:143) return ;;
  esac
  describe_exit
  fault=${fault:-The app $how_it_ended.}
}

give_up() {
  [ "$mode" != keep ] || end_step failed "${fault:-The app did not stop within $stop_limit s.}"
  # The stop job comes first, so that no restart follows the kill.
  timeout 2 systemctl stop --no-block -- "$service" >&2 9>&-
  timeout 2 systemctl kill --signal=SIGKILL -- "$service" >&2 9>&-
  end_step failed "${fault:-The app did not stop within $stop_limit s, and was killed.}"
}
