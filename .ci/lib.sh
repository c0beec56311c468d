# What the steps share. Sourcing it moves to the repository's root.
set -euo pipefail
step=$(basename "$0")
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Ends a step that this machine cannot run. `.ci/run` says so again in its last lines.
skip() {
  echo "SKIPPED $step: $*" | tee -a "${THREADLE_CI_SKIPS:-/dev/null}"
  exit 0
}

# Ends a step for want of something that could be installed, which in CI is a failure.
lack() {
  [ -n "${CI:-}" ] || skip "$@"
  echo "FAILED $step: $*" >&2
  exit 1
}

# Installs those of these Debian packages that are missing.
install_packages() {
  local package missing=()
  for package in "$@"; do
    dpkg -s "$package" >/dev/null 2>&1 || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] && apt-get update -qq &&
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# need PROGRAM [PACKAGE...]: makes sure of a program, from those Debian packages if need be.
need() {
  command -v "$1" >/dev/null || install_packages "${@:2}" || true
  command -v "$1" >/dev/null || lack "$1 is not installed"
}

# Installs the Python client with its tools, in clients/python/.venv, unless that has been done.
need_python_client() {
  need python3
  [ -d clients/python/.venv ] || .ci/steps/50-python
}

# Runs the integration tests that `cargo test` leaves out and that match a filter. Some must.
ignored_tests() {
  local listed
  listed=$(cargo test --quiet --locked --test integration -- --ignored --list "$1")
  [[ $listed == *": test"* ]] || { echo "no ignored test matches $1" >&2 && exit 1; }
  cargo test --locked --test integration -- --ignored "$1"
}
