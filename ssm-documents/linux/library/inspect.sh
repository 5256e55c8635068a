# Looks at the apps as a drain would, in the lines that parseInspection reads. No step follows, and nothing stays behind.

# Only what these patterns match leaves the instance, since the rest of a command line or environment may be secret.
SHUTDOWN_SETTING='(graceful-timeout|timeout-graceful-shutdown|timeout[-_]?per[-_]?shutdown[-_]?phase)[= ][0-9]+[a-z]{0,2} '
STOP_COMMAND_LIMIT='--retry[= ]((TERM|QUIT|INT)/)?[0-9]+|stop (-t|--time|--timeout)[= ][0-9]+|/timeout [0-9]+[smh]? '
OTHER_PROGRAMS='nginx|httpd|apache2|haproxy|envoy|gunicorn|uvicorn|uwsgi|puma|unicorn|php-fpm|postgres|docker'

inspect() {
  state=$(mktemp -d) || exit 1
  trap 'rm -rf "$state"' EXIT
  scratch=$state/scratch
  for tool in $tools; do
    command -v "$tool" >/dev/null || echo "$drain missing $tool"
  done
  for number in $services; do
    use_service "$number"
    read_unit
    tell name "${service:-port $port}"
    tell traits "$traits"
    tell stopMs "$stop_ms"
    tell ports "$ports"
    tell silenceMs "$silence_ms"
    [ -z "$supervisor" ] || inspect_unit
    allow "$active_work_ms" "$work_until" 500
    if [ "$counter" = connections ]; then
      # A sample could add a rule that counts packets, so only the search for listeners is tried.
      find_listeners
      read_listeners
      [ "$listening" != unknown ] || tell probeProblem "$search_problem"
    else
      "count_$counter" 2>/dev/null || tell probeProblem "$problem"
    fi
  done
  echo "$drain inspected"
}

# Prints the fact $1 of the app $number, unless $2 is empty.
tell() {
  [ -z "$2" ] || printf '%s\n' "$drain app $number $1 $(printf %s "$2" | tr -c ' -~' '?' | head -c 300)"
}

inspect_unit() {
  if [ "$unit_id" = none ]; then
    note_if_resting
    [ -e "$state/resting$suffix" ] || tell unitProblem "${unit_load:-unknown}"
  else
    describe_running_app
  fi
}

# Reads what read_unit has set. It asks the supervisor and the kernel, and never the app.
describe_running_app() {
  describe_stop
  tell program "$(find_program "$WORKER_PROGRAMS|$OTHER_PROGRAMS")"
  tell ownTimeout "$({ read_of_receivers cmdline && read_of_receivers environ; } | grep -aoiE "$SHUTDOWN_SETTING" | head -n 1)"
  list_processes
  [ -z "$(select_processes '++children[listed[pid]] == 2 && (listed[pid] in listed)')" ] || tell pool yes
  # Unlike a drain's search, this one is made for every preset and looks beyond the ports that the workload names.
  list_sockets -tuxanpi | summarize_sockets | while read -r fact text; do
    tell "$fact" "$text"
  done
  command -v nft >/dev/null || command -v iptables >/dev/null || tell packetCounter no
}

# Sets $receivers to the processes that a stop signal is meant for.
describe_stop() {
  if [ "$supervisor" = docker ]; then
    stop_way=signal stop_signal=$(docker_inspect "$open.Config.StopSignal}}")
  else
    tell systemdTimeout "$unit_stop_timeout"
    tell stopCommandLimit "$(on_units 5 "$units" show -p ExecStop | grep -aoE -e "$STOP_COMMAND_LIMIT" | head -n 1)"
  fi
  choose_signal "${stop_signal:-TERM}"
  choose_receivers
  [ "$stop_way" != command ] || return 0
  tell stopSignal "$signal_name"
  [ "$receivers" = "$app_pids" ] || tell shell yes
  for receiver in $receivers; do
    if ! mask_has "$receiver" SigCgt "$signal" && ! mask_has "$receiver" SigBlk "$signal"; then
      tell unhandled yes
      break
    fi
  done
}

# Prints "listeners KIND/PORT/REACH/NAMESPACE..." and "silentConnections COUNT", or nothing if a list is missing.
summarize_sockets() {
  # shellcheck disable=SC2016
  read_sockets '
    function ago(name) { return match($0, name ":[0-9]+") ? substr($0, RSTART + 8, RLENGTH - 8) + 0 : 0 }
    function add(listener) { if (!added[listener]++ && ++count <= 11) text = text " " listener }
    $1 == "namespace" && space != "host" { space = "inside" }
    $1 == "failed" { failed = 1 }
    # The details of the connection above. The app spoke last, a second ago or more.
    /^[ \t]/ { if (connection && ago("lastsnd") >= 1000 && ago("lastrcv") >= ago("lastsnd")) silent[connection]++; next }
    { connection = ""; port = $5; sub(/.*:/, "", port) }
    !is_the_apps() { next }
    $1 == "tcp" && $2 == "ESTAB" { connection = "tcp/" port "/outward/" space }
    is_unix_listener() { add("unix/0/local/" space) }
    $1 == "tcp" && $2 == "LISTEN" || $1 == "udp" && $2 == "UNCONN" {
      if ($1 == "tcp") has_tcp[port "/" space] = 1
      if ($1 == "udp" && is_ephemeral(plain($5))) ephemeral[port "/" space] = 1
      else add($1 "/" port "/" (is_loopback(plain($5)) ? "local" : "outward") "/" space)
    }
    END {
      if (failed) exit
      for (key in ephemeral) { split(key, f, "/"); add("udp/" f[1] "/" (key in has_tcp ? "outward" : "ephemeral") "/" f[2]) }
      for (key in silent) if (key in added) total += silent[key]
      print "listeners" (text ? text : " none")
      print "silentConnections", total + 0
    }'
}
