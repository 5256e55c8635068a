# Whether an app's exit was the end of its work, or a loss.

# Succeeds if the runs that Prepare saw go on, or ended well. Otherwise $problem says what happened.
unit_is_undisturbed() {
  read -r first_unit_id <"$state/unit$suffix"
  if [ -e "$state/resting$suffix" ]; then
    # It may have been started since, by its socket or timer.
    problem="The app $how_it_ended during the drain."
    [ "$unit_id" != none ] || exit_is_good
  elif [ "$first_unit_id" = none ]; then
    problem='The app was not running when the drain began.'
    [ "$unit_id" = none ] && ! unit_is_dead
  elif [ -e "$state/restarted$suffix" ]; then
    problem='The app was restarted during the drain.'
    return 1
  else
    problem="The app $how_it_ended during the drain."
    [ "$unit_id" = "$first_unit_id" ] || exit_is_good
  fi
}

# For Prepare. An app that ends by itself when it has no work need not be running.
note_if_resting() {
  [ "$unit_id" = none ] || return 0
  # A unit that has never run looks the same as one whose end systemd has forgotten, and may be the wrong unit.
  [ "$unit_exit" != forgotten ] || [ -n "$triggers" ] || [ "$preset" = batch ] || return 0
  ! exit_is_good || : >"$state/resting$suffix"
}

exit_is_good() {
  [ "$unit_load" = loaded ] || return 1
  if [ -n "$exits_when_drained" ] && admission_is_stopped && [ ! -e "$state/resting$suffix" ]; then
    exit_proves_idle
  elif [ -n "$may_exit_unasked$triggers" ] || has_no_listener; then
    [ "$unit_exit" = clean ] || [ "$unit_exit" = forgotten ]
  else
    return 1
  fi
}

# Succeeds if an app that was told to stop has ended in a way that shows it finished its work.
#
# Some apps finish, and then raise the signal again. They are told from those that have no handler by having outlived
# the signal, because Node and Go catch every signal whether or not the app has a handler.
exit_proves_idle() {
  read_line "$state/reaction$suffix"
  if [ -e "$state/delegates$suffix" ]; then
    # The exit that the supervisor saw is that of a shell, which we may have stopped ourselves.
    case $unit_exit:$line in
      bad:*) return 1 ;;
      *:unhandled | terminated:ended)
        problem='The app died of its stop signal, so it finished nothing.'
        return 1
        ;;
    esac
  elif [ "$unit_exit" = terminated ] && [ -e "$state/behind-init$suffix" ] && [ "$line" != outlived ]; then
    problem='The app died of its stop signal, so it finished nothing.'
    return 1
  else
    case $unit_exit:$line in
      clean:* | terminated:* | forgotten:outlived | signalled:outlived) ;;
      *) return 1 ;;
    esac
  fi
}

app_has_left() {
  [ "$unit_id" = none ] && exit_is_good && unit_is_undisturbed
}

end_if_unit_is_dead() {
  ! unit_is_dead || unit_is_undisturbed || end_step failed "$problem"
}

# Without stopAdmission there is nothing to stop. With it, only the runs that were told count.
admission_is_stopped() {
  if [ -n "$stop_admission_kind" ] && [ "$mode" != watch ]; then
    read_line "$state/admission$suffix"
    [ -n "$line" ] && runs_are_among "$line"
  fi
}

# Sets $listening to what the last search found: outward, local or none. It is empty where there was no search.
read_listening() {
  read_line "$state/listeners$suffix"
  listening=${line%% *}
}

has_no_listener() {
  read_listening
  [ "$listening" = none ]
}

# A server on an outward port is stopped as its unit says. Any other app may have a pool that dies of the stop signal.
is_worker() {
  read_listening
  [ -n "$pulls_work$exits_when_drained" ] || [ "$listening" = none ] || [ "$listening" = local ] || runs_worker_program
}

# Such a program listens only for metrics or health checks.
runs_worker_program() {
  choose_signal "${stop_signal:-TERM}"
  choose_receivers
  [ -n "$(find_program "$WORKER_PROGRAMS")" ]
}
