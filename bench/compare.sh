#!/usr/bin/env bash
# Runs two builds of the benchmark in turn, and fails if a workload loses more than the noise. See README.md.
set -euo pipefail
shopt -s inherit_errexit
bench=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() { echo "error: $*" >&2; exit 2; }

# build BENCH_FOLDER: prints the program's path.
build() {
  cargo build --release --no-default-features --locked --manifest-path "$1/Cargo.toml" --target-dir "$1/target"
  echo "$1/target/release/sinew-bench"
}

# program COMMIT_OR_PROGRAM: prints the program's path.
program() {
  if [ -f "$1" ]; then realpath "$1"; return; fi
  local commit
  commit=$(git -C "$bench" rev-parse --quiet --verify "$1^{commit}") || fail "\"$1\" is no commit and no file"
  local kept=$bench/target/compare/$commit
  if [ ! -f "$kept" ]; then
    mkdir -p "$scratch/$commit" "$bench/target/compare"
    git -C "$bench/.." archive "$commit" | tar -x -C "$scratch/$commit"
    local built
    built=$(build "$scratch/$commit/bench")
    mv "$built" "$kept"
  fi
  echo "$kept"
}

sides=()
while [[ $# -gt 0 && $1 != -* ]]; do sides+=("$1"); shift; done
[[ ${#sides[@]} == [12] ]] || fail "usage: bench/compare.sh OLD [NEW] [--rounds N] [the benchmark's options]"
rounds=9
options=()
while [ $# -gt 0 ]; do
  case $1 in
    --rounds) rounds=${2:-}; shift $(($# > 1)) ;;
    --rounds=*) rounds=${1#*=} ;;
    *) options+=("$1") ;;
  esac
  shift
done
[[ $rounds =~ ^[1-9][0-9]*$ && $rounds -ge 5 ]] || fail "--rounds must be 5 or more, to tell the noise"
command -v jq >/dev/null || fail "this needs jq"

old=$(program "${sides[0]}")
if [ ${#sides[@]} = 2 ]; then new=$(program "${sides[1]}"); else new=$(build "$bench"); fi

for ((round = 1; round <= rounds; round++)); do
  echo "round $round of $rounds" >&2
  # Each goes first in every other round.
  if ((round % 2)); then order=(old new); else order=(new old); fi
  for side in "${order[@]}"; do
    "${!side}" --library sinew --rounds 1 --json "$scratch/run.json" "${options[@]}" >/dev/null
    cat "$scratch/run.json" >>"$scratch/$side.json"
  done
done

jq -nr --slurpfile old "$scratch/old.json" --slurpfile new "$scratch/new.json" '
  def costs($name): [.[][] | select(.workload == $name).value] | sort;
  def median: (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
  def spread: (.[-2] - .[1]) / median;
  $old[0][].workload as $name | [$old, $new | costs($name)] | select(.[1] != [])
  | [$name, (.[] | median), ([.[] | spread] + [0.005] | max)] | @tsv
' | LC_ALL=C awk '
  BEGIN { printf "%-22s %11s %11s %7s %7s\n", "workload", "old", "new", "ratio", "noise" }
  {
    worse = $3 / $2 > 1 + $4
    losses += worse
    printf "%-22s %11.4g %11.4g %7.3f %6.1f%%%s\n", $1, $2, $3, $3 / $2, 100 * $4, worse ? "  WORSE" : ""
  }
  END { exit losses > 0 }
'
