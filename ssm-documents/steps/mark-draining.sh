step_mark_draining() {
  skip_when_watching
  take_turn
  { touch "$state_root/draining" && chmod 644 "$state_root/draining"; } ||
    end_step failed 'The marker file could not be written.'
  if [ -n "$mark_draining_kind" ]; then
    allow_for_work "$mark_draining_ms"
    mark_draining_action || end_step failed "$problem"
  fi
  end_step ok
}
