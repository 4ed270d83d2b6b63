#!/usr/bin/env bash
# Run a small study with --sdm conda, and compare its scores with a plain run's. Needs `conda` on PATH.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
export PATH="$root/.venv/bin:$PATH"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work"/{plain,conda}

study=$root/scripts/small_study.yaml
(cd "$work/plain" && driftstudy run "$study" scores --quiet all)
(cd "$work/conda" && driftstudy run "$study" scores --sdm conda 2>&1 | tee "$work/conda.log" | grep -E 'conda environment|Error')
grep -q 'Activating conda environment' "$work/conda.log"
if grep -q '"snakemake"' "$work/conda/results/small/provenance.json"; then
  echo "The jobs saw Snakemake, so they ran outside the conda environment." >&2
  exit 1
fi
python "$root/scripts/same_scores.py" "$work"/{plain,conda}/results/small/scores.csv
