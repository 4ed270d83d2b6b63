#!/usr/bin/env bash
# Install the committed project outside the checkout, from a wheel and from a git URL, and run the demo with each.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python3 -m venv "$work/venv"
pip="$work/venv/bin/pip --quiet"
$pip wheel --no-deps --wheel-dir "$work" "$root"
for source in "$work"/driftstudy-*.whl "git+file://$root"; do
  $pip uninstall --yes driftstudy 2> /dev/null
  $pip install "$source"
  cd "$(mktemp -d -p "$work")"
  "$work/venv/bin/driftstudy" run --quiet all
  test -s results/demo/paper.pdf
  test -s results/demo/report.html
  echo "The demo ran, installed from ${source##*/}."
done
