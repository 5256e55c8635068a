# Prints the value at each dotted path of $SELECTOR, one to a line. An array's items are numbered from 0.
# All of the JSON must be valid.
read_field() {
  awk '
    function fail(reason) { print reason; exit 1 }
    function invalid() { fail("The answer is not JSON.") }
    function peek(  c) {
      while ((c = substr(json, at, 1)) ~ /[ \t\r\n]/) at++
      return c
    }
    function take(c) {
      if (peek() != c) return 0
      at++
      return 1
    }
    function string(  start, c) {
      if (!take("\"")) invalid()
      for (start = at; (c = substr(json, at++, 1)) != "\""; ) {
        if (c == "" || c == "\n") invalid()
        if (c == "\\") at++
      }
      return substr(json, start, at - start - 1)
    }
    function literal() {
      if (!match(substr(json, at, 400), /^(true|false|null|-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?)/)) invalid()
      at += RLENGTH
      return substr(json, at - RLENGTH, RLENGTH)
    }
    function members(path, closer,  n, key) {
      if (take(closer)) return
      do {
        key = closer == "]" ? n++ : string()
        if (closer == "}" && !take(":")) invalid()
        value(path key ".")
      } while (take(","))
      if (!take(closer)) invalid()
    }
    function value(path,  text) {
      if (path in leads_to && seen[path]++) fail("The answer has the field " leads_to[path] " more than once.")
      if (take("{")) members(path, "}")
      else if (take("[")) members(path, "]")
      else {
        text = peek() == "\"" ? string() : literal()
        if (path in leads_to && text !~ /^(null)?$/) answers[path] = text
      }
    }
    { json = json $0 "\n" }
    length(json) > 262144 { exit }
    END {
      if (length(json) > 262144) fail("The answer is more than 256 KB of JSON.")
      wanted = split(ENVIRON["SELECTOR"], fields, "\n")
      for (i = 1; i <= wanted; i++) for (n = 1; n <= length(fields[i]) + 1; n++) leads_to[substr(fields[i] ".", 1, n)] = fields[i]
      at = 1
      value("")
      if (peek() != "") invalid()
      for (i = 1; i <= wanted; i++) if (!((fields[i] ".") in answers)) fail("The answer has no value in the field " fields[i] ".")
      for (i = 1; i <= wanted; i++) print answers[fields[i] "."]
    }'
}
