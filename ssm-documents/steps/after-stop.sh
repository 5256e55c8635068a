step_after_stop() {
  begin_finishing "$after_stop_ms"
  after_stop_action || end_step failed "$problem"
  end_step ok
}
