import json
import signal
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from made_logs import KEYS, orders

import driftstudy
from driftstudy import DataWarning, UserError
from driftstudy.model import storage

LOG = orders(rows=300, days=6).drop(columns="known").rename_axis("order").add_prefix("A", axis=0).reset_index()
HISTORY, MONDAY, TUESDAY = LOG[:200], LOG[200:250], LOG[250:]
KEYS = KEYS | {"index": "order"}
NEAREST = """
from dataclasses import dataclass

import numpy as np

@dataclass
class Nearest:
    n_classes: int
    n_features: int

    def __post_init__(self):
        self.means = np.zeros((self.n_classes, self.n_features))

    def predict(self, X):
        from measures import distances

        return distances(X, self.means).argmin(axis=1)

    def learn(self, X, y):
        for row, label in zip(X[y >= 0], y[y >= 0]):
            self.means[label] += 0.1 * (row - self.means[label])
"""
MEASURES = "def distances(X, means):\n    return ((X[:, None] - means) ** 2).sum(axis=2)\n"


@pytest.fixture
def saved():
    driftstudy.train(HISTORY, "majority", **KEYS).save("saved.model")
    return Path("saved.model")


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, manifest, **others):
    content = members(path)
    content["manifest.json"] = json.dumps(json.loads(content["manifest.json"]) | manifest)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (content | others).items():
            archive.writestr(name, data)


def test_the_file_names_no_module_of_ours_but_the_learners(saved):
    naming = {name for name, data in members(saved).items() if b"driftstudy." in data}
    assert naming == {"learner.pickle"}
    assert members(saved)["learner.pickle"].count(b"driftstudy.") == members(saved)["learner.pickle"].count(
        b"driftstudy.methods."
    )


def test_a_users_files_travel_as_source_and_outlive_their_edits(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "measures", raising=False)
    Path("nearest.py").write_text(NEAREST)
    Path("measures.py").write_text(MEASURES)
    Path("secrets_here.py").write_text("PASSWORD = 'swordfish'")
    model = driftstudy.train(HISTORY, "nearest.py:Nearest", **KEYS)
    Path("nearest.py").unlink()
    model.save("own.model")
    expected = model.predict(MONDAY)
    assert expected.nunique() == 2
    assert sorted(data.decode() for name, data in members("own.model").items() if name.endswith(".py")) == [
        NEAREST,
        MEASURES,
    ]
    Path("measures.py").write_text("raise SystemExit")
    del sys.modules["measures"]
    for _ in range(2):
        rewrite("own.model", {"python": "3.1.4"})
        loaded = driftstudy.load("own.model")
        assert loaded.predict(MONDAY).equals(expected)
        loaded.save("own.model")


def test_a_class_of_a_script_is_compiled_afresh_under_another_python():
    class Above:
        def __init__(self):
            self.rules = [lambda x: x > 0, lambda x: x < 0]

        def predict(self, X):
            return self.rules[1](X[:, -1]).astype(int)

        def learn(self, X, y):
            pass

    model = driftstudy.train(HISTORY, Above, **KEYS)
    model.save("own.model")
    rewrite("own.model", {"python": "3.1.4"})
    assert driftstudy.load("own.model").predict(MONDAY).equals(model.predict(MONDAY))


def test_code_without_a_source_names_both_pythons():
    made = {}
    exec("class First:\n def predict(self, X): return 0 * X[:, 0]\n def learn(self, X, y): pass", made)
    driftstudy.train(HISTORY, made["First"], **KEYS).save("own.model")
    assert driftstudy.load("own.model").rows == 200
    rewrite("own.model", {"python": "3.1.4"})
    with pytest.raises(UserError, match=rf"Python 3\.1\.4 \(here: {sys.version.split()[0]}\)"):
        driftstudy.load("own.model")


def test_another_version_of_a_library_works_or_is_named():
    model = driftstudy.train(HISTORY, "sklearn.naive_bayes:GaussianNB", **KEYS)
    model.save("bayes.model")
    assert "scikit-learn" in json.loads(members("bayes.model")["manifest.json"])["libraries"]
    rewrite("bayes.model", {"libraries": {"scikit-learn": "0.1"}})
    with pytest.warns(DataWarning, match=r"scikit-learn 0\.1 \(here: \d"):
        driftstudy.load("bayes.model")
    renamed = members("bayes.model")["learner.pickle"].replace(b"theta_", b"means_")
    rewrite("bayes.model", {}, **{"learner.pickle": renamed})
    with pytest.raises(UserError, match=r"scikit-learn 0\.1 \(here: \d"):
        driftstudy.load("bayes.model")


def test_a_later_format_or_a_damaged_file_is_refused(saved):
    whole = saved.read_bytes()
    rewrite(saved, {"format": 99})
    with pytest.raises(UserError, match="format 99"):
        driftstudy.load(saved)
    for damaged in (b"", whole[: len(whole) // 2], whole[:400] + bytes([whole[400] ^ 1]) + whole[401:]):
        saved.write_bytes(damaged)
        with pytest.raises(UserError, match="damaged"):
            driftstudy.load(saved)


def test_saving_keeps_permissions_and_links(saved):
    saved.chmod(0o600)
    Path("current.model").symlink_to(saved)
    model = driftstudy.load("current.model")
    model.learn(MONDAY)
    model.save("current.model")
    assert Path("current.model").is_symlink()
    assert (stat.S_IMODE(saved.stat().st_mode), driftstudy.load(saved).rows) == (0o600, 250)
    assert sorted(map(str, Path().iterdir())) == ["current.model", "saved.model"]


def test_saving_overwrites_nothing_but_a_model(saved):
    HISTORY.to_csv("history.csv")
    HISTORY.to_csv("history.zip")
    Path("folder").mkdir()
    for name in ("history.csv", "history.zip", "folder"):
        with pytest.raises(UserError, match="not a saved model"):
            driftstudy.load(saved).save(name)
    assert len(pd.read_csv("history.csv")) == len(pd.read_csv("history.zip")) == 200


def test_the_second_of_two_writers_is_refused(saved):
    first, second = driftstudy.load(saved), driftstudy.load(saved.absolute())
    first.learn(MONDAY)
    first.save(saved)
    first.save(saved)
    with pytest.raises(UserError, match="has changed"):
        second.save(saved)
    assert driftstudy.load(saved).rows == 250


@pytest.fixture
def files():
    for name, rows in {
        "history": HISTORY,
        "monday": MONDAY.drop(columns="outcome"),
        "labels": MONDAY[["order", "outcome"]],
    }.items():
        rows.to_csv(f"{name}.csv", index=False)


def test_the_commands_do_the_daily_job(cli, files):
    reading = [part for key, value in KEYS.items() for part in ("--read", f"{key}={value}")]
    assert (
        cli("train", "history.csv", "--method", "htnb", "--decide", "alerts:0.2", "--out", "m", *reading).returncode
        == 0
    )
    before, model = Path("m").read_bytes(), driftstudy.train(HISTORY, "htnb", decide="alerts:0.2", **KEYS)
    assert cli("predict", "m", "monday.csv", "--out", "out.csv").returncode == 0
    table = pd.read_csv("out.csv", parse_dates=["when"])
    assert table.columns.tolist() == ["order", "when", "prediction", "p_kept", "p_refund"]
    assert table[["order", "when"]].to_numpy().tolist() == MONDAY[["order", "when"]].to_numpy().tolist()
    assert table["prediction"].tolist() == model.predict(MONDAY).tolist()
    assert "overwrite" in cli("predict", "m", "monday.csv", "--out", "m").stderr
    assert Path("m").read_bytes() == before
    assert "50 new row(s), 50 new label(s)" in cli("update", "m", "monday.csv", "--labels", "labels.csv").stdout
    after = Path("m").read_bytes()
    assert "0 new row(s), 0 new label(s)" in cli("update", "m", "monday.csv", "--labels", "labels.csv").stdout
    assert Path("m").read_bytes() == after != before


def test_an_update_that_meets_another_writer_keeps_both(cli, files, saved, monkeypatch):
    learn = driftstudy.Model.learn

    def learn_while_another_saves(model, *arguments):
        monkeypatch.setattr(driftstudy.Model, "learn", learn)
        other = driftstudy.load(saved)
        other.learn(TUESDAY)
        other.save(saved)
        return learn(model, *arguments)

    monkeypatch.setattr(driftstudy.Model, "learn", learn_while_another_saves)
    assert cli("update", saved, "monday.csv").returncode == 0
    assert driftstudy.load(saved).rows == 300


def test_a_kill_while_saving_leaves_a_whole_model_and_the_same_command_finishes(cli, files, saved):
    code = (
        "import os, sys; from driftstudy.cli.app import main; sys.argv[1:] = ['update', 'saved.model', 'monday.csv'];"
        "os.fsync = lambda _: os.kill(os.getpid(), 9); main()"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == -signal.SIGKILL
    assert driftstudy.load(saved).rows == 200
    assert list(Path().glob(f"{storage.PARTIAL}*"))
    assert cli("update", saved, "monday.csv").returncode == 0
    assert driftstudy.load(saved).rows == 250
    assert not list(Path().glob(f"{storage.PARTIAL}*"))
