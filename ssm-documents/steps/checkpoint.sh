step_checkpoint() {
  begin_finishing "$checkpoint_ms"
  if [ -n "$exits_when_drained" ]; then
    read_unit
    ! app_has_left || end_step skipped 'The app has finished its work and exited.'
  fi
  checkpoint_action || end_step failed "$problem"
  # What the app saved and gave back is no longer at stake.
  if [ -n "$items_kind" ]; then
    refresh_unit
    allow "$items_ms" "$finish_by" 1
    take_sample
  fi
  end_step ok
}
