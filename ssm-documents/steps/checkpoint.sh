step_checkpoint() {
  begin_finishing "$checkpoint_ms"
  skip_if_app_has_left
  if ! checkpoint_action; then
    failure=$problem
    skip_if_app_has_left
    end_step failed "$failure"
  fi
  # What the app saved and gave back is no longer at stake.
  if [ -n "$items_kind" ]; then
    refresh_unit
    allow "$items_ms" "$finish_by" 1
    take_sample
  fi
  end_step ok
}

skip_if_app_has_left() {
  [ -n "$exits_when_drained" ] || return 0
  refresh_unit
  ! app_has_left || end_step skipped 'The app has finished its work and exited.'
}
