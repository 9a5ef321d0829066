# shellcheck shell=bash
# Shell functions that jvm/build and interop/run share.

# need COMMAND PACKAGE: installs the Debian package unless the command is there.
need() {
  command -v "$1" >/dev/null && return
  if ! command -v apt-get >/dev/null; then
    echo "$0: please install $1" >&2
    exit 1
  fi
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" apt-get install -y -qq "$2" >&2
}

# when_changed STEP PATH...: runs the function STEP unless it last passed on these same files.
when_changed() {
  local step=$1 stamp=target/$1.stamp digest
  shift
  digest=$(find "$@" -type f -exec cksum {} + | sort | cksum)
  [[ -f $stamp && $(<"$stamp") == "$digest" ]] && return
  rm -f "$stamp"
  echo "$0: ${step/_/ }" >&2
  "$step"
  echo "$digest" >"$stamp"
}
