docker_signal() {
  timeout "$limit" docker kill --signal "$1" "$service"
}

docker_hold() {
  policy=$(docker_inspect "$open.HostConfig.RestartPolicy.Name}}:$open.HostConfig.RestartPolicy.MaximumRetryCount}}") || return
  policy=${policy%:0}
  leave_note "restart-policy$suffix" "${policy:-no}"
  timeout 15 docker update --restart no "$service" 9>&-
}

# Docker's stop sends the image's signal to the main process alone, as a worker needs.
docker_ask_to_stop() {
  if docker_misses_children; then
    hold_unit
    choose_receivers
    send_signal to-end-it
  else
    docker_begin_stop
  fi
}

# An image whose CMD is in shell form has a shell as its first process. An init may run one, and hides how the app ended.
docker_misses_children() {
  stop_signal=$(docker_inspect "$open.Config.StopSignal}}")
  choose_signal "${stop_signal:-TERM}"
  look_past_init "${unit_pids%% *}"
  [ "$app_pid" != "${unit_pids%% *}" ] || is_deaf_shell "$app_pid"
}

docker_begin_stop() {
  start_stop_job docker stop -t "$DOCKER_STOP_SECONDS" "$service"
}

docker_kill() {
  timeout 2 docker kill "$service" 9>&-
}
