#!/usr/bin/env bash
# Install every dependency at its stated lower bound, with CapyMOA and so pandas 2. Then import every module, run a
# small study, and run the tests that lean on libraries. Arguments, if any, go to pytest in place of those tests.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PATH="$work/venv/bin:$PATH" DRIFTSTUDY_CACHE="$work/cache"

python3 -m venv "$work/venv"
pip install --quiet uv
# The extra `slurm` needs a later pandas. Its lower bound is the lock's version, which check_slurm.sh runs.
python scripts/lower_bounds.py river moa bench > "$work/bounds.txt"
uv pip install --quiet --python "$work/venv" --constraint "$work/bounds.txt" --editable '.[river,moa,bench]' \
  hypothesis playwright polars pytest pytest-xdist

java -version  # Without it, CapyMOA's tests would skip.
python - <<'PYTHON'
import importlib
import pkgutil

import driftstudy

ours = [module.name for module in pkgutil.walk_packages(driftstudy.__path__, "driftstudy.")]
for name in ["capymoa.classifier", "densratio", "river.forest", "scikit_posthocs", *ours]:
    if not name.endswith("__main__"):
        importlib.import_module(name)
print(f"All {len(ours)} modules import.")
PYTHON
(cd "$work" && driftstudy run "$root/scripts/small_study.yaml" --quiet all && test -s results/small/paper.pdf)

# Released scores come back to the last digit only under the lock's libraries, with which `make test` checks them.
exact=tests/released/test_studies.py
[ $# -gt 0 ] || set -- -n 2 --dist loadfile tests/{released,ranking,reporting,streams} tests/methods/adapters \
  --deselect "$exact::test_a_run_on_top_of_released_results_gives_the_same_scores_under_the_former_defaults[second]" \
  --deselect "$exact::test_a_released_archive_is_verified_exactly[second]" \
  tests/test_docs.py::test_the_third_tutorial_compares_a_learner_with_the_field
pytest -q "$@"
