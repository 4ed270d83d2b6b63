"""How well and how quickly drift is diagnosed.

    python benchmarks/drift.py [--seed N] [found] [stationary] [speed]

The thresholds were chosen on seeds below 1,000.
"""

import argparse
import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from driftstudy import Stream, diagnose, read_stream
from driftstudy.study.evaluate import find_stream

ABRUPT = ["sine1", "sine2", "stagger1", "stagger2", "sea1", "sea2", "agrawal1", "agrawal2", "agrawal3", "agrawal4"]
PUBLISHED = pd.read_csv(Path(__file__).parents[1] / "config/published/osnn_severity.csv")
NEAR, SEVERE, TRIALS = 400, 15, 40


def known_drifts(name, seed, share):
    spec = find_stream(name)
    stream, concepts = spec.load(seed), spec.recipe["concepts"]
    stream = replace(stream, y=np.where(np.random.default_rng(seed).random(len(stream)) < share, stream.y, -1))
    changes, table = diagnose(stream).changes, PUBLISHED[PUBLISHED["generator"] == spec.family]
    for row, *pair in zip(stream.drifts, concepts, concepts[1:], strict=False):
        published = table.set_index(["concept_a", "concept_b"])["published"].get(tuple(sorted(pair)), 0)
        near = [c for c in changes if c.kind == "rule" and c.until is None and abs(c.row - row) <= NEAR]
        error = abs(near[0].severity - published) if near and near[0].severity is not None else np.nan
        yield {"share": share, "family": spec.family, "published": published, "found": bool(near), "error": error}


def found(seed):
    drifts = pd.DataFrame(
        drift for share in (1, 0.1) for i, name in enumerate(ABRUPT) for drift in known_drifts(name, seed + i, share)
    )
    severe = drifts[drifts["published"] >= SEVERE]
    print(severe.groupby("share")["found"].agg(["sum", "count"]))
    print(severe.groupby(["share", "family"])["error"].agg(["count", "mean", "max"]).round(1))


def steady_stream(kind, rng, rows=4000):
    X = rng.normal(size=(rows, 100 if kind == "100 columns" else 5))
    if kind == "correlated":
        X = signal.lfilter([1], [1, -0.9], X, axis=0)
    frame = pd.DataFrame(X).add_prefix("x")
    if kind == "rare categories":
        frame["shop"] = [f"s{n}" for n in rng.zipf(1.5, rows).clip(max=400)]
        frame["kind"] = rng.choice(list("abcd"), rows, p=[0.96, 0.03, 0.008, 0.002])
    return read_stream(frame, X[:, 0] + X[:, 1] + rng.normal(size=rows) > 0)


def stationary(seed):
    for index, kind in enumerate(("independent", "correlated", "100 columns", "rare categories")):
        rng = np.random.default_rng([seed, index])
        alarms = [changes for _ in range(TRIALS) if (changes := diagnose(steady_stream(kind, rng)).changes)]
        print(f"{kind}: {len(alarms)} of {TRIALS} report a change", [changes[0].kind for changes in alarms])


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def speed(seed):
    for rows in (100_000, 1_000_000):
        rng, late = np.random.default_rng(seed), np.arange(rows) > rows // 2
        X = rng.normal(size=(rows, 20))
        X[np.arange(rows) > rows // 4, 5] += 0.5
        y = (X[:, 0] * X[:, 1] + np.where(late, X[:, 2], X[:, 3]) + rng.normal(size=rows) > 0).astype(int)
        print(f"{rows:,} rows: {seconds(diagnose, Stream('s', X, y, ('0', '1'))):.1f} CPU seconds")
        if rows == 100_000:
            print(f"One fit of boosting: {seconds(HistGradientBoostingClassifier().fit, X, y):.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["found", "stationary", "speed"])
    parser.add_argument("--seed", type=int, default=1000)
    options = parser.parse_args()
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        for part in options.parts:
            {"found": found, "stationary": stationary, "speed": speed}[part](options.seed)
