step_Checkpoint() {
  begin_finishing "$checkpoint_ms"
  [ -n "$checkpoint_kind" ] || end_step skipped 'The workload has no action for it.'
  "act_$checkpoint_kind" "$checkpoint_target" || end_step failed "$problem"
  end_step ok
}
