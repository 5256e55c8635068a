step_FlushLogs() {
  begin_finishing "$flush_logs_ms"
  [ -n "$flush_logs_kind" ] || end_step skipped 'The workload has no action for it.'
  "act_$flush_logs_kind" "$flush_logs_target" || end_step failed "$problem"
  end_step ok
}
