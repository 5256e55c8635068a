# Stop for an app with no unit: the exit code of the command is all there is to judge.
step_Stop() {
  begin_finishing "$stop_ms"
  act_run "$stop_target" || end_step failed "$problem"
  end_step ok
}
