# shellcheck shell=bash
# Shell functions that jvm/build and interop/run share.

# need COMMAND PACKAGE: if the command is missing, installs the Debian package as root or through
# the program that $SUDO names. Otherwise it says what to install, and fails.
need() {
  command -v "$1" >/dev/null && return
  if ! command -v apt-get >/dev/null; then
    echo "$0: please install $1" >&2
    exit 1
  fi
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  if ((EUID != 0)); then
    if [[ -z ${SUDO:-} ]]; then
      echo "$0: please install the package $2, or set SUDO=sudo to have it installed" >&2
      exit 1
    fi
    as_root=("$SUDO" "${as_root[@]}")
  fi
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
