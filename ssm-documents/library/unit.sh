# What systemd says of the app. $unit_id names one run of it, and is "none" while nothing runs.

unit_id=none unit_pid=0 unit_load='' unit_state=''

read_unit() {
  [ -n "$service" ] || return 0
  unit_id=none unit_pid=0 unit_load='' unit_state='' unit_run='' unit_result='' exit_kind='' exit_status=''
  for property in $(timeout 5 systemctl show \
    -p LoadState,ActiveState,MainPID,InvocationID,Result,ExecMainCode,ExecMainStatus -- "$service" 9>&-); do
    case $property in
      LoadState=*) unit_load=${property#*=} ;;
      ActiveState=*) unit_state=${property#*=} ;;
      MainPID=*) unit_pid=${property#*=} ;;
      InvocationID=*) unit_run=${property#*=} ;;
      Result=*) unit_result=${property#*=} ;;
      ExecMainCode=*) exit_kind=${property#*=} ;;
      ExecMainStatus=*) exit_status=${property#*=} ;;
    esac
  done
  if [ "$unit_pid" != 0 ] || [ "$unit_state" = active ]; then
    unit_id=$unit_pid:$unit_run
  fi
}

# Asks systemd only when the main process is gone, since asking costs more than a sample.
refresh_unit() {
  { [ "$unit_pid" != 0 ] && kill -0 "$unit_pid" 2>/dev/null; } || read_unit
}

# A unit that waits to be restarted is not dead, and one that is not found says nothing of the app.
unit_is_dead() {
  case $unit_load:$unit_state in
    loaded:inactive | loaded:failed) return 0 ;;
  esac
  return 1
}

describe_exit() {
  case $unit_result:$exit_kind in
    timeout:*) how_it_ended='was killed by systemd at its timeout' ;;
    *:1) how_it_ended="exited with code $exit_status" ;;
    *:2 | *:3) how_it_ended="was killed by signal $exit_status" ;;
    *) how_it_ended="ended with the result ${unit_result:-unknown}" ;;
  esac
}

# Succeeds if the run that Prepare saw is the one that was seen last. Otherwise $problem says what happened.
unit_is_undisturbed() {
  read -r first_unit_id <"$state/unit"
  if [ "$first_unit_id" = none ]; then
    [ "$unit_id" != none ] || unit_is_dead || return 0
    problem='The app was not running when the drain began.'
  elif [ "$unit_id" = none ]; then
    describe_exit
    problem="The app $how_it_ended during the drain."
  else
    [ "$unit_id" != "$first_unit_id" ] || return 0
    problem='The app was restarted during the drain.'
  fi
  return 1
}

end_if_unit_is_dead() {
  ! unit_is_dead || unit_is_undisturbed || end_step failed "$problem"
}
