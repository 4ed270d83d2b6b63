"""The cost of reading a CSV file: beside pandas.read_csv on a long one, and as a wide one gets wider.

python benchmarks/reading.py [--rows N] [long] [wide]

Each reading has a process of its own. Its CPU time leaves out the imports, and its peak memory includes them.
The status is 1 if a target is missed.
"""

import argparse
import resource
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from driftstudy import read_stream
from driftstudy.streams.io.history import read_history
from driftstudy.streams.io.inspection import describe

COLUMNS = 20
MOST_TIMES_PANDAS, MOST_BYTES = 2.5, 2e9
WIDTHS, WIDE_ROWS = (4999, 19_999), 200
MOST_GROWTH = 1.25  # In the time that one column takes.


def write(path, kind, rows, width):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(width, rows))
    columns = {f"x{k}": column if kind == "full precision" else column.round(3) for k, column in enumerate(X)}
    if kind == "a log":
        columns |= {f"x{k}": pa.array(columns[f"x{k}"], mask=rng.random(rows) < 0.05) for k in range(4, 10)}
        columns |= {f"x{k}": rng.choice(["pos", "web", "app"], rows) for k in range(1, 4)}
        columns["x0"] = np.datetime64("2025-01-01T00:00:00") + np.arange(rows)
    columns["y"] = np.where(X[-1] + X[-2] > 0, "fault", "ok")
    pyarrow.csv.write_csv(pa.table(columns), path)


def cost(reader, path, options):
    warnings.simplefilter("ignore")
    start = time.process_time()
    reader(path, **options)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.process_time() - start, peak


def inspect(path):
    return describe(read_history(path))


def apart(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def long(path, rows):
    print(f"| {rows:,} rows of {COLUMNS} columns | File, MB | CPU seconds | pandas | Times pandas | Peak memory, MB |")
    print("|---|--:|--:|--:|--:|--:|")
    for kind, options in {"full precision": {}, "three decimals": {}, "a log": {"time": "x0"}}.items():
        apart(write, path, kind, rows, COLUMNS)
        (seconds, peak), (peer, _) = apart(cost, read_stream, path, options), apart(cost, pd.read_csv, path, {})
        figures = f"{seconds:.1f} | {peer:.1f} | {seconds / peer:.2f} | {peak / 1e6:,.0f}"
        print(f"| {kind} | {path.stat().st_size / 1e6:,.0f} | {figures} |", flush=True)
        yield seconds <= MOST_TIMES_PANDAS * peer and peak < MOST_BYTES


def wide(path, _):
    print(f"\n| Columns of {WIDE_ROWS} rows | CPU seconds to inspect | Milliseconds a column |\n|--:|--:|--:|")
    each = []
    for width in WIDTHS:
        apart(write, path, "three decimals", WIDE_ROWS, width)
        seconds, _ = apart(cost, inspect, path, {})
        each.append(seconds / width)
        print(f"| {width + 1:,} | {seconds:.1f} | {1000 * each[-1]:.2f} |", flush=True)
    yield each[-1] <= MOST_GROWTH * each[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="long|wide")
    parser.add_argument("--rows", type=int, default=2_000_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts = [{"long": long, "wide": wide}[name] for name in given.parts or ("long", "wide")]
        met = [result for part in parts for result in part(Path(folder) / "rows.csv", given.rows)]
    sys.exit(0 if all(met) else "A target was missed.")
