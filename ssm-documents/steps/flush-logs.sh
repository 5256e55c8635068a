step_flush_logs() {
  begin_finishing "$flush_logs_ms"
  flush_logs_action || end_step failed "$problem"
  end_step ok
}
