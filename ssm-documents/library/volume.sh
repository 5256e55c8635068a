# Sets $mounted to the device at the mount point, or to nothing. Fails if that cannot be told.
read_mount() {
  problem='findmnt could not list the mounts.'
  # For one mount point, findmnt exits 1 both when there is none and when it fails.
  all_mounted=$(findmnt -rnv -o SOURCE) || return 1
  mounted=$(findmnt -rnv -o SOURCE --mountpoint "$mount_path")
  mounted=${mounted##*"$newline"}
}

# By the list that read_mount took.
is_mounted_anywhere() {
  case $newline$all_mounted$newline in
    *"$newline$1$newline"*) return 0 ;;
  esac
  return 1
}
