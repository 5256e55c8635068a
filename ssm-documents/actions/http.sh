# An action has $limit seconds, leaves its answer in the file $scratch, and explains a failure in $problem.

act_get() {
  request GET "$1"
}

act_post() {
  request POST "$1" -H 'Content-Length: 0'
}

request() {
  method=$1 path=$2
  shift 2
  # Some versions of curl leave the file alone when the body is empty.
  : >"$scratch"
  for address in 127.0.0.1 '[::1]'; do
    http_status=$(
      limit_answer_size
      exec curl -q --silent --globoff --path-as-is --noproxy '*' --max-time "$limit" -X "$method" "$@" \
        -H "X-Drain-Seconds-Left: $seconds_left" -w '%{http_code}' -o "$scratch" "http://$address:$port$path" 9>&-
    )
    curl_status=$?
    [ "$curl_status" = 7 ] || break
  done
  case $curl_status:$http_status in
    0:2??) return 0 ;;
    0:*) problem="$method $path answered $http_status." ;;
    7:*) problem="Nothing accepts connections on port $port." ;;
    23:*) problem="The answer to $method $path is too large." ;;
    28:*) problem="$method $path did not answer within $limit s." ;;
    127:*) problem='curl is not installed.' ;;
    *) problem="$method $path got no whole answer (curl error $curl_status)." ;;
  esac
  return 1
}
