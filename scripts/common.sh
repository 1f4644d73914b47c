# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the project's root.

cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." || exit

die() {
  echo "error: $*" >&2
  exit 1
}

# Debian's own, which sees Debian's packages whatever else is on the PATH.
python() { /usr/bin/python3 -B "$@"; }

# With the names that they provide, so that Vectorscan is not removed to make way for Hyperscan.
installed_packages() {
  dpkg-query -W -f '${db:Status-Status} ${Package},${Provides}\n' | sed -n 's/^installed //p' |
    tr ',' '\n' | awk '{ print $1 }' | sort -u
}

# missing_packages PURPOSE...
missing_packages() {
  local purpose
  for purpose; do sed -n "s/^$purpose //p" scripts/packages.txt; done | tr ' ' '\n' | sort -u |
    comm -23 - <(installed_packages)
}

# install_packages PURPOSE...
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian: install the equivalents of scripts/packages.txt yourself." >&2
    return
  fi
  local missing apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "there is no sudo; as root, run: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  echo "Installing ${missing[*]}" >&2
  # One unreachable repository fails the update, though it may have nothing that we need.
  "${apt[@]}" update >&2 || true
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 ||
    die "could not install ${missing[*]}"
}

# unpack_program PACKAGE PROGRAM   For one whose package would start a service if it were installed.
unpack_program() (
  [[ -z $(type -P "$2") && ! -x build/tools/usr/bin/$2 ]] || return 0
  mkdir -p build/tools && cd build/tools && apt-get -q download "$1" >&2 &&
    dpkg-deb --fsys-tarfile "$1"_*.deb | tar -x "./usr/bin/$2" && rm "$1"_*.deb
)

# As many jobs as there are cores, but each needs 2 GiB of free memory.
parallel_jobs() {
  awk -v cores="$(nproc)" '/^MemAvailable:/ {
    fit = int($2 / 2^21); print (fit < 1 ? 1 : fit < cores ? fit : cores) }' /proc/meminfo
}

# configure FOLDER [-DOPTION=VALUE]...   Meson finds ccache by itself.
configure() {
  local folder=$1 log
  shift
  if [[ -f $folder/build.ninja ]]; then
    log=$({ (($# == 0)) || meson configure "$folder" "$@"; } 2>&1 && ninja -C "$folder" build.ninja 2>&1)
  else
    log=$(meson setup "$folder" -Dtests=false "$@" 2>&1)
  fi || die "cannot configure $folder/:"$'\n'"$log"
}

# Compilers spend less of their time on page faults with these.
with_hugepages() { GLIBC_TUNABLES=glibc.malloc.hugetlb=1 "$@"; }

# compile FOLDER [TARGET]...
compile() { with_hugepages ninja -j "$(parallel_jobs)" -C "$@" >&2; }

# build_tests FOLDER [-DOPTION=VALUE]...
build_tests() (install_packages build test && configure "$@" -Dtests=true && compile "$1")

# build_and_test FOLDER [-DOPTION=VALUE]...   Ends in a line of totals, whatever happens.
build_and_test() {
  if ! build_tests "$@"; then
    echo "0 passed, 1 failed, 0 skipped"
    return 1
  fi
  python scripts/run_tests.py "$1"
}
