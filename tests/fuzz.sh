#!/usr/bin/env bash
# Runs each fuzz target from its seeds for a time, such as 30s, or for a count, such as 5000x.
# With "blind" it leaves out the guidance by coverage, which needs a build of its own that takes minutes.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

length=${1:-30s}
guidance=(-fuzz .)
[[ ${2:-} != blind ]] || guidance=()
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for file in $(git ls-files --cached --others --exclude-standard '*/fuzz_test.go'); do
  folder=$(dirname "$file")
  go test -c -vet off "${guidance[@]}" -o "$work/test" "./$folder"
  while read -r target; do
    echo "$folder $target"
    (cd "$folder" && "$work/test" -test.run '^$' -test.fuzz "^$target\$" -test.fuzztime "$length" -test.fuzzcachedir "$work/$folder" </dev/null >"$work/log") ||
      { cat "$work/log"; exit 1; }
  done < <(sed -nE 's/^func (Fuzz[A-Za-z]+).*/\1/p' "$file")
done
