step_StopAdmission() {
  skip_when_watching
  [ -n "$stop_admission_kind" ] || end_step skipped 'The workload has no action for it.'
  take_turn
  read_unit
  while :; do
    ! stop_admission || end_step ok
    refusal=$problem
    refresh_unit
    end_if_unit_is_dead
    read_clock
    [ "$now" -lt "$work_until" ] || end_step failed "$refusal"
    yield_if_slice_ended "$refusal"
    unlock
    sleep_until $((now + 500)) "$work_until" "$slice_until"
    take_turn
    refresh_unit
  done
}

# Notes which run of the app was told, since the next one starts with its admission open.
stop_admission() {
  allow_for_work "$stop_admission_ms"
  "act_$stop_admission_kind" "$stop_admission_target" && replace_file "$state/admission" "$unit_id"
}

admission_is_stopped() {
  [ -n "$stop_admission_kind" ] && [ "$mode" != watch ] || return 0
  [ -e "$state/admission" ] && read -r told_unit_id <"$state/admission" && [ "$told_unit_id" = "$unit_id" ]
}
