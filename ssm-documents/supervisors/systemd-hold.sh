# Until the next boot, systemd neither restarts the app nor cuts its stop short.
systemd_hold() {
  stop_triggers
  printf %s "$running_units" | while IFS= read -r unit_name; do
    drop_ins=${ASG_DRAIN_UNIT_DIR:-/run/systemd/system}/$unit_name.d
    umask 022
    # Drop-ins apply in the order of their names.
    mkdir -p "$drop_ins" &&
      printf '[Service]\nRestart=no\nTimeoutStopSec=%s\n' "$deadline_seconds" >"$drop_ins/zz-asg-drain.conf" || exit 1
  done && timeout 15 systemctl daemon-reload 9>&-
}
