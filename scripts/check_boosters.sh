#!/usr/bin/env bash
# Test the adapters of XGBoost, LightGBM and CatBoost. They are no dependencies, so they are installed beside .venv.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PYTHONPATH="$work/site-packages"

# Without their dependencies, which would hide the locked versions. The last two are CatBoost's.
.venv/bin/pip install --quiet --no-deps --target "$PYTHONPATH" xgboost-cpu lightgbm catboost graphviz six
.venv/bin/python -c 'import catboost, lightgbm, xgboost'  # Without them, the tests would skip.
.venv/bin/pytest -q tests/methods/adapters/test_boosters.py
