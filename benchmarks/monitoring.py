"""How well `monitor` estimates a frozen model's performance from few labels, beside the labels alone and NannyML.

    python benchmarks/monitoring.py [--nannyml PYTHON] [--kept FOLDER] [errors] [speed]

Boosting is fitted to the first sixth of each real stream of the frontier. The second sixth is NannyML's labelled
reference. In each 500 rows of the rest, the model's score is estimated from a random share of those rows' labels.
NannyML needs older libraries, so give the Python of an environment that has it.
"""

import argparse
import os
import pickle
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

MOST_ROWS, PERIOD, SHARES = 15_000, 500, (0.05, 0.01, 0.2)
# The estimator's settings were chosen on these.
DEVELOPMENT = [
    "elec-full",
    "noaa",
    "gas",
    "insects-gradual",
    "outdoor-full",
    "occupancy",
    "defects-brackets",
    "power-supply",
]


def frontier_streams():
    from driftstudy.study.locations import find_study
    from driftstudy.study.reading import read_study

    entries = read_study([find_study("frontier")], {}).streams
    names = [entry.name for entry in entries if entry.group != "generated"]
    return {name: "development" if name in DEVELOPMENT else "held out" for name in names}


def frozen_model(name):
    """The stream after its first sixth, and the probabilities of a model that was fitted to that sixth."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    from driftstudy import read_stream
    from driftstudy.streams.stream import ROW_ARRAYS

    stream = read_stream(name, rows=MOST_ROWS)
    known = np.flatnonzero(stream.y >= 0)
    fitted, later = known[: len(known) // 6], known[len(known) // 6 :]
    model = HistGradientBoostingClassifier(max_iter=40, max_leaf_nodes=15, l2_regularization=1, random_state=0)
    probabilities = np.zeros((len(later), len(stream.classes)))
    model.fit(stream.X[fitted], stream.y[fitted])
    probabilities[:, model.classes_] = model.predict_proba(stream.X[later])
    return taken(stream, later, ROW_ARRAYS), probabilities


def taken(stream, rows, names):
    cut = {name: getattr(stream, name)[rows] for name in names if getattr(stream, name) is not None}
    return replace(stream, **cut | {"arrival": None, "arrival_times": None}, score_until=None, too_young=0)


def watched(name):
    """A log has the score of two classes, or the class of more."""
    from driftstudy.evaluation.performance import Answers
    from driftstudy.streams.stream import ROW_ARRAYS

    stream, probabilities = frozen_model(name)
    reference = len(stream) // 5
    rows = np.arange(reference, len(stream) - (len(stream) - reference) % PERIOD)
    log, binary = taken(stream, rows, ROW_ARRAYS), len(stream.classes) == 2
    answers = probabilities[rows] if binary else np.eye(len(stream.classes))[probabilities[rows].argmax(axis=1)]
    found = {"truth": log.y, "all": (stream.y[: rows[-1] + 1], probabilities[: rows[-1] + 1], reference)}
    for share in SHARES:
        y = np.where(np.random.default_rng(int(1000 * share)).random(len(log)) < share, log.y, -1)
        found[share] = Answers.logged(replace(log, y=y, logged={"model": answers}), "model", None)
    return found


def period_errors(name, found, nannyml):
    for share in SHARES:
        answers = found[share]
        complete = replace(answers, stream=replace(answers.stream, y=found["truth"]), judged=None)
        for metric in ("accuracy", "f_score") if len(answers.stream.classes) == 2 else ("accuracy",):
            table = answers.performance(PERIOD, metric).periods
            truth = complete.performance(PERIOD, metric).periods["estimate"]
            errors = {"monitor": table["estimate"] - truth, "labels alone": labels_alone(answers, metric) - truth}
            if nannyml and metric == "accuracy":
                errors["CBPE"] = nannyml[name] - truth
            covered = ((table["low"] - 1e-9 <= truth) & (truth <= table["high"] + 1e-9))[truth.notna()]
            means = {method: error.abs().mean() for method, error in errors.items()}
            yield {"stream": name, "share": share, "metric": metric, **means, "covered": 100 * covered.mean()}


def labels_alone(answers, metric):
    """A period whose labels give no value keeps the last one."""
    from sklearn.metrics import f1_score

    values, stream = [], answers.stream
    for start in range(0, len(stream), PERIOD):
        rows = start + np.flatnonzero(stream.y[start : start + PERIOD] >= 0)
        truth, predicted = stream.y[rows], answers.predicted[rows]
        if not len(rows):
            values.append(np.nan)
        elif metric == "accuracy":
            values.append(np.mean(truth == predicted))
        else:
            values.append(f1_score(truth, predicted, pos_label=stream.positive, zero_division=np.nan))
    return 100 * pd.Series(values).ffill()


def cbpe(folder):
    """Runs in NannyML's environment, on the files that `errors` left."""
    os.environ["NML_DISABLE_USAGE_LOGGING"] = "1"  # It would report its use to its makers.
    import nannyml

    for file in Path(folder).glob("*.npz"):
        y, probabilities, reference = np.load(file).values()
        reference = int(reference)
        seen = np.unique(y[:reference])  # It takes only the classes of its reference.
        frame = pd.DataFrame(probabilities).add_prefix("p").assign(y=y, predicted=probabilities.argmax(axis=1))
        binary = probabilities.shape[1] == 2
        try:
            estimator = nannyml.CBPE(
                y_pred_proba="p1" if binary else {int(code): f"p{code}" for code in seen},
                y_pred="predicted",
                y_true="y",
                metrics=["accuracy"],
                chunk_size=PERIOD,
                problem_type="classification_binary" if binary else "classification_multiclass",
            ).fit(frame[:reference])
            result = estimator.estimate(frame[reference:].drop(columns="y").reset_index(drop=True))
            values = 100 * result.filter(period="analysis").to_df()["accuracy", "value"].to_numpy()
        except Exception as error:
            print(f"CBPE fails on {file.stem}: {str(error)[:150]}")
            values = np.full((len(y) - reference) // PERIOD, np.nan)
        np.savetxt(file.with_suffix(".txt"), values)


def errors(options):
    groups, folder, found, nannyml = frontier_streams(), Path(options.kept or tempfile.mkdtemp()), {}, {}
    for name in groups:
        file = folder / f"{name}.pickle"
        if not file.exists():
            file.write_bytes(pickle.dumps(watched(name)))
        found[name] = pickle.loads(file.read_bytes())
        np.savez(folder / name, *found[name]["all"])
    if options.nannyml:
        subprocess.run([options.nannyml, __file__, "--kept", folder, "cbpe"], check=True)
        nannyml = {name: np.loadtxt(folder / f"{name}.txt", ndmin=1) for name in groups}
    table = pd.DataFrame(row for name in groups for row in period_errors(name, found[name], nannyml))
    table["group"] = table["stream"].map(groups)
    print(table.query("share == 0.05 and metric == 'accuracy'").drop(columns="share").round(1).to_string(index=False))
    print(table.groupby(["metric", "share", "group"]).mean(numeric_only=True).round(2).to_string())


def speed(options):
    from driftstudy import monitor

    for rows in (2_000, 25_000, 100_000):  # The first only loads the compiled code.
        X = np.random.default_rng(0).normal(size=(rows, 6))
        log = pd.DataFrame(X[:, :5]).add_prefix("x").assign(score=1 / (1 + np.exp(-2 * X[:, 0])))
        log["y"] = pd.Series(np.where(X[:, 0] + X[:, 5] > 0, "yes", "no")).where(np.arange(rows) % 20 == 0)
        start = time.process_time()
        monitor(log, score="score", period=PERIOD)
        print(f"{rows:,} rows: {time.process_time() - start:.1f} CPU seconds")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["errors", "speed"])
    parser.add_argument("--nannyml", help="The Python of an environment with NannyML.")
    parser.add_argument("--kept", help="A folder in which the judge's runs are kept for the next time.")
    chosen = parser.parse_args()
    warnings.simplefilter("ignore")
    if chosen.parts == ["cbpe"]:
        sys.exit(cbpe(chosen.kept))
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        for part in chosen.parts:
            {"errors": errors, "speed": speed}[part](chosen)
