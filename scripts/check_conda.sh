#!/usr/bin/env bash
# Run a small study with --sdm conda. Compare its scores with a plain run's, and the versions in its provenance with
# the conda environment's. Then add a method that only its own environment can load. Needs `conda` on PATH.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
export PATH="$root/.venv/bin:$PATH"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work"/{plain,conda}

study=$root/scripts/small_study.yaml
(cd "$work/plain" && driftstudy run "$study" scores --quiet all)
cd "$work/conda"
driftstudy run "$study" scores --sdm conda --conda-create-envs-only --quiet all
jobs_python=$(echo "$PWD"/.snakemake/conda/*/bin/python)
"$jobs_python" -m pip check
# Both environments hold the lock's versions, so one is changed to tell them apart.
"$jobs_python" -m pip install --quiet "$(python "$root/scripts/lower_bounds.py" | grep '^pandas==')"
driftstudy run "$study" --sdm conda
test -s results/small/paper.pdf
"$jobs_python" "$root/scripts/same_versions.py" results/small/provenance.json
python "$root/scripts/same_scores.py" "$work"/{plain,conda}/results/small/scores.csv

cp "$root"/scripts/own_environment/* .
{ cat "$root/envs/driftstudy.yaml"; echo "      - more-itertools"; } > environment.yaml
if python -c 'import more_itertools' 2> /dev/null; then
  echo "more-itertools is installed here, so it cannot tell the environments apart." >&2
  exit 1
fi
driftstudy run study.yaml scores --sdm conda
grep -q '^short,given,own,0,' results/own/scores.csv
python - <<'PYTHON'
import json

provenance = json.load(open("results/own/provenance.json"))
assert "more-itertools" in provenance["method_versions"]["own"] and "more-itertools" not in provenance["versions"]
PYTHON
driftstudy run study.yaml scores --sdm conda 2>&1 | grep 'Nothing to be done'
echo "A method ran in its own environment."
