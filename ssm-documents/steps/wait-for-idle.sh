step_WaitForIdle() {
  require_time
  read_result Settle
  settled=$status
  read_result StopAdmission
  admission=$status
  read_unit
  count='?'
  while :; do
    # A zero counts only if admission was stopped before the sample, in the run that is still there after it.
    sampled_unit_id=''
    ! admission_is_stopped || sampled_unit_id=$unit_id
    sample_until_deadline
    refresh_unit
    catch_up
    case $count in
      0 | '?') end_if_unit_is_dead ;;
    esac
    if [ "$count:$settled:$sampled_unit_id" = "0:ok:$unit_id" ] && [ "$admission" != failed ]; then
      unit_is_undisturbed || end_step failed "$problem"
      end_step ok
    fi
    describe_wait
    if [ "$now" -ge "$work_until" ] || [ "$admission" = failed ]; then
      end_step "$status_at_deadline" "$waiting_for"
    fi
    admission_is_stopped || [ "$unit_id" = none ] || stop_admission
    yield_if_slice_ended "$waiting_for"
    sleep_until $((sampled_at + next_sample_ms)) "$work_until" "$slice_until"
  done
}

# A slow probe that the deadline cut short has not failed, so the count before it stands.
sample_until_deadline() {
  earlier_count=$count
  allow_for_work "$active_work_ms"
  take_sample
  if [ "$count" = '?' ] && [ "$limit_ms" -lt "$active_work_ms" ] && [ $((now - sampled_at)) -ge "$limit_ms" ]; then
    [ "$earlier_count" = 0 ] || count=$earlier_count
  fi
}

describe_wait() {
  status_at_deadline=failed
  case $count:$settled in
    '?':*) waiting_for="Active work is unknown. $problem" ;;
    0:ok) waiting_for='Admission is not stopped, so a count of 0 proves nothing.' ;;
    0:*) status_at_deadline=expired waiting_for='Traffic could still arrive, so a count of 0 proves nothing.' ;;
    *) status_at_deadline=expired waiting_for="Active work is still $count." ;;
  esac
}
