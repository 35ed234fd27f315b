# What follows is the same in every script.

set_up() {
  [ -n "${BASE_URL-}" ] || cannot_tell 'set BASE_URL to where the app serves, such as http://localhost:3000'
  for program in curl "${runtime%% *}"; do
    command -v "$program" >/dev/null || cannot_tell "$program is not installed"
  done
  work=$(mktemp -d) || cannot_tell 'there is no temporary folder'
  trap 'rm -rf "$work"' EXIT
  trap 'exit 2' INT TERM
  write_helper >"$work/helper"
}

remark() { printf '%s\n' "$*" >&2; }
cannot_tell() { remark "Cannot tell: $*."; exit 2; }
still_crashes() { remark "Still crashes: $*."; exit 1; }

text() { printf '%s' "$1"; }
bytes() { printf '%b' "$1"; }
helper() { (cd "$work" && $runtime - "$@" <helper); }

# Each value is a file of JSON.
keep() { cat >"$work/value.$1"; }
has_all() { for name; do [ -s "$work/value.$name" ] || return; done; }
value() { if [ "$2" = json ]; then cat "$work/value.$1"; else helper value "$1" "$2"; fi; }
need() { has_all "$@" || cannot_tell "no earlier answer held a value for {{$name}}"; }
capture() { if [ "$status" -lt 400 ]; then helper pick "$2" "$3"; fi | keep "$1"; }
from_environment() { [ -n "$2" ] && text "$2" >"$work/given" && helper given | keep "$1"; }

from_mail() {
  typed=$3
  if [ -z "$typed" ] && [ "$status" -lt 400 ] && [ -t 0 ]; then
    remark "Type $2 from the mail that the app has just sent; see the top of this script."
    read -r typed
  fi
  from_environment "$1" "$typed" || remark "{{$1}} comes from a mail, which a script cannot read. Set $2."
}

as() { actor=$1; rm -f "$work/headers" "$work/body" "$work/hidden"; : >"$work/headers"; }
header() { printf '%s\000%s\000' "$1" "$2" >>"$work/headers"; }
body() { cat >"$work/body"; }
hidden_fields() { helper hidden "$@"; }

# open_page gets the cookies and the CSRF token that a browser would have.
open_page() {
  send GET "$1"
  : >"$work/headers"
  token=$(helper page "${2-}")
  [ -z "$token" ] || header X-CSRF-Token "$token"
  [ -z "$token" ] || header CSRF-Token "$token"
}

send() {
  method=$1 target=/${2#/}
  helper headers "$actor" "$method" >"$work/sent" || cannot_tell "$runtime failed"
  if [ -f "$work/body" ]; then
    set -- --request "$method" --data-binary "@$work/body"
  else
    case $method in
      HEAD) set -- --head ;;
      POST | PUT | PATCH) set -- --request "$method" --header 'Content-Length: 0' ;;
      *) set -- --request "$method" ;;
    esac
  fi
  : >"$work/head"
  : >"$work/answer"
  status=$(fetch --header "@$work/sent" --dump-header "$work/head" --output "$work/answer" --write-out '%{http_code}' "$@" --url "${BASE_URL%/}$target")
  failure=$?
  status=${status:-000}
  printf '%s: %s %.200s -> %s\n' "$actor" "$method" "$(text "${target%%\?*}" | tr -d '\000-\037')" "$status"
  case $failure in
    0 | 18 | 52 | 55 | 56) ;;
    28) if grep -qi '^content-type: *text/event-stream' "$work/head"; then failure=0; fi ;;
    *) cannot_tell "curl could not ask $BASE_URL, and gave exit code $failure" ;;
  esac
  if grep -qi '^set-cookie:' "$work/head"; then helper cookies "$actor"; fi
}

fetch() { curl -q --silent --globoff --path-as-is --noproxy '*' --max-time "${REPRO_TIMEOUT:-10}" "$@"; }

must_be_answered() { [ "$failure" = 0 ] || cannot_tell "an earlier step got no answer"; }

must_be_accepted() {
  must_be_answered
  [ "$status" -lt 400 ] || cannot_tell "an earlier step was refused with $status: $(head -c 200 "$work/answer" | tr -d '\000-\037')"
  # A sign-up or a logout may well end at the login.
  if sent_to_login && ! text "$target" | grep -Eqi 'regist|sign.?(up|out)|log.?out|join'; then
    cannot_tell 'an earlier step was sent to the login'
  fi
}

must_be_logged_in() {
  must_be_accepted
  if [ "$status" -lt 300 ] && [ "$method" = POST ] && grep -Eqi "type=[\"']?password" "$work/answer"; then
    cannot_tell "$actor could not log in: the form came back"
  fi
}

sent_to_login() { [ "$status" -ge 300 ] && grep -Eqi '^location:[^?]*/(log|sign)[-_]?in/?([?[:space:]]|$)' "$work/head"; }

# judge takes how the crash shows: in-answer, by-dying, sometimes or unseen.
judge() {
  [ "$failure" != 28 ] || still_crashes 'there was no whole answer in time'
  [ "$failure" = 0 ] || still_crashes 'the connection was dropped'
  [ "$status" -lt 500 ] || still_crashes "it answered $status"
  if [ "$1" != in-answer ]; then
    sleep 1
    fetch --output /dev/null --request OPTIONS --url "$BASE_URL"
    case $? in 7 | 52 | 55 | 56) still_crashes 'the app is gone' ;; esac
  fi
  case $1 in
    unseen) cannot_tell "it answered $status, but this crash does not show in the answer; see the app's log" ;;
    sometimes) cannot_tell "it answered $status, but this crash comes only sometimes" ;;
  esac
  remark "No crash: it answered $status."
  exit 0
}
