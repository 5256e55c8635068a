# Performs the action $1 $2, and sets $value to what the reader $3 finds at $4 in its answer.
# A reader prints the value, or prints why there is none and fails.
ask() {
  "act_$1" "$2" answer || return 1
  value=$(
    export LC_ALL=C SELECTOR="$4"
    "read_$3" <"$scratch" 2>/dev/null
  ) && return
  problem=${value:-The answer could not be read.}
  return 1
}

read_whole() {
  awk '
    { text = text $0 "\n" }
    length(text) > 1000 { exit }
    END {
      if (length(text) > 1000) { print "The answer is too long to be a single value."; exit 1 }
      sub(/^[ \t\r\n]+/, "", text)
      sub(/[ \t\r\n]+$/, "", text)
      print text
    }'
}
