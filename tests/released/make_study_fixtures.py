"""Makes fixtures/results-2.tar.xz and fixtures/docs-2.tar.xz. It must run on the second release, commit 668abea:

    git worktree add ../second-release 668abea
    PYTHONPATH=../second-release/src .venv/bin/python tests/released/make_study_fixtures.py

Never make them with later code: they show that what users already hold still opens and means the same.
"""

import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import driftstudy

HERE = Path(__file__).resolve().parent
RELEASE = Path(driftstudy.__file__).resolve().parents[2]
BLOCK = re.compile(r"(?:Save [\w ]+ as `(?P<file>[^`]+)`[^\n]*\n\n)?```(?P<language>\w+)\n(?P<code>.*?)```", re.DOTALL)


def write_orders(folder):
    """Made up. The rare class sorts first, the other's labels are slower, and one column dwarfs the rest."""
    random, rows = np.random.default_rng(0), 600
    shop, amount = random.choice(list("abcd"), rows), random.lognormal(6, 1, rows).round(2)
    fraud = random.random(rows) < np.where(np.isin(shop, ["a", "c"]) & (amount > 500), 0.7, 0.04)
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(rows), "h")
    orders = pd.DataFrame(
        {
            "order": [f"N{number}" for number in range(rows)],
            "when": when,
            "shop": shop,
            "amount": amount,
            "haste": (random.normal(fraud, 1) / 100).round(4),
            "known": when + pd.to_timedelta(np.where(fraud, 5, 48), "h"),
            "outcome": np.where(fraud, "fraud", "ok"),
        }
    )
    orders.loc[orders["known"] > when[-1], ["known", "outcome"]] = None
    orders.to_csv(folder / "orders.csv", index=False)
    orders[["order", "shop", "amount", "haste"]][:400].to_csv(folder / "rows.csv", index=False)
    orders[["order", "outcome"]][:400][::-1].to_csv(folder / "labels.csv", index=False)


def run_study(folder):
    """It stops at the tables, as figures and documents are large."""
    shutil.copytree(HERE / "study-2", folder)
    shutil.copy(HERE / "study" / "learner.py", folder)
    write_orders(folder)
    for command in ("run study.yaml tables archive", "predictions study.yaml --out predictions.csv"):
        subprocess.run([sys.executable, "-m", "driftstudy", *command.split()], cwd=folder, check=True)
    shutil.rmtree(folder / ".snakemake")
    shutil.rmtree(folder / "results/second/logs")
    (folder / "results/second/.lock-holder").unlink()


def copy_programs(folder):
    folder.mkdir()
    pages = [RELEASE / "README.md", RELEASE / "config/README.md", *sorted(RELEASE.glob("docs/*.md"))]
    blocks = {str(p.relative_to(RELEASE)): [b.groupdict() for b in BLOCK.finditer(p.read_text())] for p in pages}
    (folder / "blocks.json").write_text(json.dumps(blocks, indent=1))
    shutil.copy(RELEASE / "docs/pumps.csv", folder)


def anonymous(entry):
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return None if "__pycache__" in entry.name else entry


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for name, make in (("results-2", run_study), ("docs-2", copy_programs)):
            make(Path(temporary, name))
            with tarfile.open(HERE / "fixtures" / f"{name}.tar.xz", "w:xz") as packed:
                packed.add(Path(temporary, name), ".", filter=anonymous)
