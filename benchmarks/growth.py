"""How time and memory grow with ten times the rows: from a CSV file to scores, and inside each learner.

python benchmarks/growth.py [files] [learners]
"""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from driftstudy.base.seeds import Seeds
from driftstudy.evaluation.driver import run_learner
from driftstudy.evaluation.task import make_task
from driftstudy.methods.registry import METHODS
from driftstudy.streams.generators.registry import generate

WRITE = """
import sys, numpy as np, pyarrow as pa, pyarrow.csv
X = np.random.default_rng(0).normal(size=(20, int(sys.argv[2])))
columns = {f"x{k}": column for k, column in enumerate(X)} | {"y": np.where(X[0] + X[1] > 0, "fault", "ok")}
pyarrow.csv.write_csv(pa.table(columns), sys.argv[1])
"""


def files():
    print("| Rows of 20 columns | File, MB | CPU seconds | Peak memory, MB |\n|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.csv"
        for rows in (1000, 200_000, 600_000, 2_000_000):  # The first only fills the compiler's cache.
            subprocess.run([sys.executable, "-c", WRITE, path, str(rows)], check=True)
            command = [
                sys.executable,
                "-m",
                "driftstudy",
                "evaluate",
                path,
                "--method",
                "htnb",
                "--labels",
                "uniform:0.1",
            ]
            _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
            assert status == 0
            if rows > 1000:
                cost = f"{usage.ru_utime + usage.ru_stime:.1f} | {usage.ru_maxrss / 1024:,.0f}"
                print(f"| {rows:,} | {path.stat().st_size / 2**20:,.0f} | {cost} |", flush=True)


def learners():
    print("\n| Method | CPU seconds, 10,000 rows | Times, at 100,000 | Model, kB | Times, at 100,000 |")
    print("|---|--:|--:|--:|--:|")
    streams = [
        generate("sea", concepts=[1, 2, 3, 4, 5] * repeats, seed=0, rows_per_concept=2000) for repeats in (1, 10)
    ]
    cells = [make_task(stream, "uniform:0.1", Seeds(1, "sea", 0), batch=200) for stream in streams]
    for name, method in METHODS.items():
        if name == "logged":  # It learns nothing.
            continue
        costs = []
        for cell in (cells[0], *cells):
            learner = cell.learner(method.target, {"centres": 30, "window": 100} if name.startswith("osnn") else {})
            with threadpool_limits(1):  # As in a study. Idle threads would count as CPU time.
                run = run_learner(learner, cell.X, cell.stream.y, cell.schedule, 2)
            costs.append((run.seconds, len(pickle.dumps(learner))))
        (seconds, size), ratios = costs[1], np.divide(costs[2], costs[1])
        print(f"| {name} | {seconds:.4f} | {ratios[0]:.1f} | {size / 1000:,.0f} | {ratios[1]:.1f} |", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("files", "learners"):
        {"files": files, "learners": learners}[part]()
