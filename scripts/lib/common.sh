# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the project's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

# Applies only to a build folder that does not exist yet.
if [[ -z ${CMAKE_GENERATOR-} ]] && command -v dpkg-query >/dev/null; then export CMAKE_GENERATOR=Ninja; fi
cores=$(nproc)
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$cores}
export CTEST_PARALLEL_LEVEL=${CTEST_PARALLEL_LEVEL:-$cores}

announce() { printf '\n== %s\n' "$*" >&2; }

is_installed() { dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -x installed >/dev/null; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    echo "There is no sudo here. As root, run: $*" >&2
    return 1
  fi
}

# usage: first_package TEST "NAME | NAME..."
# Prints the first of the names that passes the test, and fails if none does.
first_package() {
  local package
  for package in ${2//|/ }; do
    if "$1" "$package"; then
      echo "$package"
      return
    fi
  done
  return 1
}

is_available() { LC_ALL=C apt-cache policy "$1" 2>/dev/null | grep -E '^ +Candidate: [^(]' >/dev/null; }

# Installs whichever are missing of the Debian packages in the named lists of scripts/packages. A line gives
# alternatives, as `A | B`, for a package that Debian's releases name differently.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian: install the equivalents of scripts/packages/ yourself." >&2
    return
  fi
  local list line missing=() chosen=()
  for list in "$@"; do
    while read -r line; do
      [[ -z $line || $line == \#* ]] || first_package is_installed "$line" >/dev/null || missing+=("$line")
    done <"scripts/packages/$list.txt"
  done
  ((${#missing[@]} > 0)) || return 0

  # A source that cannot be reached fails the update, though Debian's own may have answered.
  as_root apt-get update -q || echo "apt-get update failed; trying with the lists at hand." >&2
  for line in "${missing[@]}"; do
    if [[ $line == *"|"* ]]; then line=$(first_package is_available "$line" || echo "${line%% *}"); fi
    chosen+=("$line")
  done
  announce "Installing ${chosen[*]}"
  if [[ ${chosen[*]} == *libboost* ]] && [[ -e /usr/include/boost/version.hpp ]]; then
    echo "Debian keeps one set of Boost headers, so those that you have will be replaced." >&2
  fi
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-install-recommends \
    -o DPkg::Lock::Timeout=300 "${chosen[@]}"
}

# Configures build/. The arguments go to CMake. Tests are left out until something asks for them.
configure_release() {
  local first=()
  [[ -f build/CMakeCache.txt ]] || first=(-DWEIR_BUILD_TESTS=OFF)
  cmake --preset release --log-level=WARNING "${first[@]}" "$@" >/dev/null
}
