"""The work around the learners, in CPU time, beside that of an earlier commit.

python benchmarks/against_release.py [--commit NAME] [--rows N] [cold] [warm] [live] [reading]

Each side runs in processes of its own, and they take turns. The demo is timed once, and the rest three times.
The commit's own dependencies must be importable.
The status is 1 if a target is missed.
"""

import argparse
import io
import json
import os
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

ROOT = Path(__file__).resolve().parents[1]
MOST = {"cold": 0.65, "warm": 0.6, "predict": 0.15, "learn": 0.25, "reading": 1.0}  # As shares of the commit's cost.
HISTORY, LIVE_ROWS, COLUMNS = 5000, 500, 20
TURNS = 3


def run(tree, folder, *arguments):
    """What Python printed, and the CPU time of all its processes. Bytecode is cached, as in an installed package."""
    path = os.pathsep.join(filter(None, [str(tree / "src"), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": ""}
    environment |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    before = sum(os.times()[2:4])
    done = subprocess.run([sys.executable, *map(str, arguments)], cwd=folder, env=environment, capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode())
    return done.stdout, sum(os.times()[2:4]) - before


def measured(folder, call, tree):
    function, *arguments = call
    return json.loads(run(tree, folder, Path(__file__).resolve(), "--measure", function.__name__, *arguments)[0])


def least(trees, measure):
    """Each side's least costs in several turns, as other work on the machine only ever adds to them."""
    return np.min([[measure(tree) for tree in trees] for _ in range(TURNS)], axis=0)


def demo(trees, folder, cold):
    """The commit's demo, without results. If not `cold`, an untimed run first fills the cache, unless one has."""
    seconds = []
    for tree in trees:
        command = "-m", "driftstudy", "run", trees[0] / "config" / "config.yaml", "--cores", "2"
        os.environ["NUMBA_CACHE_DIR"] = str(cache := folder / f"kernels-{len(seconds)}")
        if not (cold or cache.exists()):
            run(tree, tempfile.mkdtemp(dir=folder), *command, "--until", "scores")
        seconds.append(run(tree, tempfile.mkdtemp(dir=folder), *command)[1])
    return seconds


def cold(trees, folder, _):
    yield "The demo, cold (s)", *demo(trees, folder, cold=True), MOST["cold"]


def warm(trees, folder, _):
    yield "The demo, warm (s)", *demo(trees, folder, cold=False), MOST["warm"]


def log(rows):
    """An identifier, a time, eight numbers, a category and a label."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 8))
    times = pd.date_range("2025-01-01", periods=rows, freq="min")
    numbers = {f"x{k}": column for k, column in enumerate(X.T)}
    label = np.where(X[:, 0] + X[:, 1] + rng.normal(size=rows) > 0, "fault", "ok")
    return pd.DataFrame(
        {"id": range(rows), "time": times, **numbers, "site": rng.choice(list("abc"), rows), "y": label}
    )


def one_row_at_a_time(method, kind):
    """The mean milliseconds to predict a row, and to learn it with its label, so that refits count."""
    from driftstudy import train

    frame, warming = log(HISTORY + LIVE_ROWS), LIVE_ROWS // 10
    model, seconds = train(frame[:HISTORY], method, target="y", time="time", index="id"), []
    for row in range(HISTORY, len(frame)):
        labelled = frame[row : row + 1]
        given = [labelled.drop(columns="y"), labelled]
        if kind == "dict":
            given = [part.to_dict("records")[0] for part in given]
        start = time.process_time()
        model.predict(given[0])
        middle = time.process_time()
        model.learn(given[1])
        seconds.append((middle - start, time.process_time() - middle))
    return (1000 * np.mean(seconds[warming:], axis=0)).tolist()


def live(trees, folder, _):
    for method in ("relay", "majority"):
        for kind in ("dict", "frame"):
            sides = least(trees, partial(measured, folder, (one_row_at_a_time, method, kind)))
            for call, costs in zip(("predict", "learn"), zip(*sides, strict=True), strict=True):
                most = None if (call, method) == ("predict", "majority") else MOST[call]
                yield f"`Model.{call}`, {method}, one row as a {kind} (ms)", *costs, most


def write_rows(rows):
    X = np.random.default_rng(0).normal(size=(COLUMNS, int(rows)))
    columns = {f"x{k}": column for k, column in enumerate(X)} | {"y": np.where(X[0] + X[1] > 0, "fault", "ok")}
    pyarrow.csv.write_csv(pa.table(columns), "rows.csv")


def read_rows():
    """The seconds, without the imports, and the peak memory in MB."""
    from driftstudy import read_stream

    start = time.process_time()
    read_stream("rows.csv")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.process_time() - start, peak / 1e6


def reading(trees, folder, rows):
    measured(folder, (write_rows, rows), ROOT)
    seconds, memory = least(trees, partial(measured, folder, (read_rows,))).T
    yield f"Reading {rows:,} rows of {COLUMNS} columns (s)", *seconds, MOST["reading"]
    yield "Its peak memory (MB)", *memory, MOST["reading"]


def main(given, folder):
    archive = subprocess.run(["git", "archive", given.commit], cwd=ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder / "commit", filter="data")
    trees, met = (folder / "commit", ROOT), True
    for tree in trees:
        run(tree, folder, "-m", "compileall", "-q", tree / "src")
    print(f"| Work | {given.commit} | Now | Ratio | At most |\n|---|--:|--:|--:|--:|")
    for part in (cold, warm, live, reading):
        if part.__name__ in given.parts or not given.parts:
            for name, before, now, most in part(trees, folder, given.rows):
                print(f"| {name} | {before:,.2f} | {now:,.2f} | {now / before:.2f} | {most or ''} |", flush=True)
                met = met and (most is None or now <= most * before)
    return met


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="cold|warm|live|reading")
    parser.add_argument("--commit", default="668abea")
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--measure", nargs="+", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.measure:
        warnings.simplefilter("ignore")
        print(json.dumps(globals()[given.measure[0]](*given.measure[1:])))
    else:
        with tempfile.TemporaryDirectory() as folder:
            sys.exit(0 if main(given, Path(folder)) else "A target was missed.")
