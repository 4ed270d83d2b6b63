"""Makes fixtures/ and the data files of study/. It must run on the code of the first release, commit c2a694b:

    git worktree add ../first-release c2a694b
    PYTHONPATH=../first-release/src .venv/bin/python tests/released/make_fixtures.py

Never make them with later code: they show that what users already hold still opens and means the same.
"""

import inspect
import io
import json
import os
import pickle
import shutil
import subprocess
import sys
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import typer

import driftstudy
from driftstudy.cli.app import app
from driftstudy.methods.registry import METHODS
from driftstudy.streams.catalogue import CATALOGUE

sys.path.insert(0, str(Path(__file__).parents[1]))
from released.usage import (
    EVALUATE,
    FIXTURES,
    INSPECT,
    PICKLED_AT,
    STEP,
    STUDY,
    fingerprint,
    offline,
    parameters_of,
    steps,
)

VARIANTS = {
    "osnn_float64": ("osnn", {"centres": 10, "window": 50, "precision": "float64", "keep_trace": True}),
    "htnb_nominal": ("htnb", {"nominal": True}),
    "ddd_eddm": ("ddd", {"trees": 3, "detector": "eddm"}),
    "dp_adwin": ("dp", {"trees": 2, "detector": "adwin"}),
    "level_iw_weighted": ("level_iw", {"flattening": 1.0}),
    "river": ("river.forest:ARFClassifier", {"n_models": 2}),
    "river_one_vs_rest": ("river.linear_model:LogisticRegression", {}),
    "sklearn_partial_fit": ("sklearn.naive_bayes:GaussianNB", {}),
    "sklearn_refitted": ("sklearn.tree:DecisionTreeClassifier", {"window": 100}),
}
SMALL = {
    "osnn": {"centres": 10, "window": 50},
    "osnn_supervised": {"centres": 10, "window": 50},
    "oaue": {"trees": 3, "window": 60},
    "rcd": {"test_period": 100, "buffer": 50},
    "renewal_forest": {"trees": 4, "memory": 200},
    "scargc": {"pool": 100},
}


def write_data():
    random, rows = np.random.default_rng(0), 160
    broken, days = random.random(rows) < 0.4, pd.date_range("2020-01-01", periods=rows)
    pumps = pd.DataFrame(
        {
            "day": days.strftime("%d/%m/%Y"),
            "°C": np.where(random.random(rows) < 0.05, np.nan, random.normal(60 + 6 * broken, 4).round(1)),
            "line": random.integers(1, 4, rows),
            "note": random.choice(["x", "y"], rows),
            "checked": (days + pd.to_timedelta(random.integers(0, 9, rows), "D")).strftime("%d/%m/%Y"),
            "fault": np.where(broken, "broken", "sound"),
        }
    )
    text = pumps[::-1].to_csv(sep=";", decimal=",", na_rep="n.a.", index=False)
    (STUDY / "pumps.csv").write_text(f"Made-up readings\n{text}", encoding="cp1252")
    with pd.ExcelWriter(STUDY / "book.xlsx") as book:
        pd.DataFrame({"about": ["Made-up readings"]}).to_excel(book, sheet_name="cover", index=False)
        pumps[["°C", "note", "fault"]].dropna().to_excel(book, sheet_name="readings", index=False)


def pack(name, files):
    with tarfile.open(FIXTURES / f"{name}.tar.xz", "w:xz") as bundle:
        for path, content in files.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(content)
            bundle.addfile(entry, io.BytesIO(content))


def run_study(folder):
    """It stops at the tables, as figures and documents are large."""
    command(folder, "run", "study.yaml", "tables", "archive")
    files = sorted(path for path in (folder / "results").rglob("*") if path.is_file())
    pack("results", {str(path.relative_to(folder)): path.read_bytes() for path in files})


def command(folder, *arguments):
    line = [sys.executable, "-m", "driftstudy", *arguments]
    return subprocess.run(line, cwd=folder, env=offline(folder), check=True, stdout=subprocess.PIPE, text=True).stdout


def pickle_learners():
    """Three classes, a category and two drifts. Each learner is pickled between two steps, and within the next."""
    random, rows = np.random.default_rng(1), 1200
    truth = random.integers(0, 3, rows)
    place = (truth + (np.arange(rows) >= 400) + (np.arange(rows) >= 950)) % 3
    numbers = np.array([[0, 0], [0.6, 0], [0, 0.6]])[place] + random.normal(0, 0.2, (rows, 2))
    X = np.column_stack([numbers.round(3), np.eye(2)[(random.random(rows) < 0.3 + 0.2 * truth).astype(int)]])
    y = np.where((random.random(rows) < 0.6) | (np.arange(rows) < 100), truth, -1)
    files, learners = {}, {}
    for name, (method, params) in ({name: (name, SMALL.get(name, {})) for name in METHODS} | VARIANTS).items():
        learner = driftstudy.make_learner(method, 3, 4, seed=5, categories=((2, 4),), **params)
        predictions = steps(learner, X[:PICKLED_AT], y[:PICKLED_AT])
        files[f"{name}.after_learn.pickle"] = pickle.dumps(learner)
        step = slice(PICKLED_AT, PICKLED_AT + STEP)
        predictions += "".join(map(str, learner.predict(X[step])))
        files[f"{name}.after_predict.pickle"] = pickle.dumps(learner)
        learner.learn(X[step], y[step])
        predictions += steps(learner, X[step.stop :], y[step.stop :])
        learners[name] = {"method": method, "params": params, "predictions": predictions}
    libraries = {name: version(name) for name in ("river", "scikit-learn")}
    record = {"X": X.tolist(), "y": y.tolist(), "learners": learners, "libraries": libraries}
    pack("learners", files | {"record.json": json.dumps(record).encode()})


def describe_surface(folder):
    public = {name: getattr(driftstudy, name) for name in driftstudy.__all__}
    listed = json.loads(command(folder, "list", "--json"))["methods"]
    surface = {
        "flags": {
            name: [flag for p in one.params for flag in (*p.opts, *p.secondary_opts) if flag.startswith("-")]
            for name, one in typer.main.get_command(app).commands.items()
        },
        "names": driftstudy.__all__,
        "signatures": {name: parameters_of(thing) for name, thing in public.items() if inspect.isfunction(thing)},
        "methods": {name: list(method["parameters"]) for name, method in listed.items()},
        "catalogue": {
            name: None if entry.files else fingerprint(driftstudy.read_stream(name))
            for name, entry in CATALOGUE.items()
        },
        "evaluate": json.loads(command(folder, *EVALUATE)),
        "predictions": (folder / "predictions.csv").read_text(),
        "inspect": json.loads(command(folder, *INSPECT)),
    }
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in surface.items())
    (FIXTURES / "surface.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    os.environ["PYTHONPATH"] = str(Path(driftstudy.__file__).resolve().parents[1])  # The commands run elsewhere.
    FIXTURES.mkdir(exist_ok=True)
    write_data()
    pickle_learners()
    with tempfile.TemporaryDirectory() as temporary:
        copy = shutil.copytree(STUDY, Path(temporary) / "study")
        describe_surface(copy)
        run_study(copy)
