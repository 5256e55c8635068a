step_leave_consul() {
  begin_finishing "$consul_ms"
  leave_action || end_step failed "$problem"
  end_step ok
}
