# Never lazy or forced: the volume is detached on the word of this step.
step_unmount() {
  begin_finishing "$unmount_ms"
  retry_until=$((now + limit_ms))
  read_mount || end_step failed "$problem"
  [ -z "$mounted" ] || echo "$mounted" >>"$state_root/devices"
  # No step follows, so writing out may take the time that the others left.
  allow_for_finishing "$MAX_SLICE_MS"
  timeout "$limit" sync 9>&-
  while [ -n "$mounted" ]; do
    allow_for_finishing "$MAX_SLICE_MS"
    refusal=$(timeout "$limit" umount -- "$mount_path" 2>&1 9>&-)
    read_mount || end_step failed "$problem"
    [ -n "$mounted" ] || break
    sleep_until $((now + 500)) "$retry_until"
    [ "$now" -lt "$retry_until" ] || end_step failed "$mount_path is still mounted. $refusal"
  done
  [ ! -e "$state_root/devices" ] || while read -r device; do
    ! is_mounted_anywhere "$device" || end_step failed "$device is still mounted somewhere other than $mount_path."
  done <"$state_root/devices"
  rm -f "$state_root/volume.json" "$state_root/devices"
  end_step ok
}
