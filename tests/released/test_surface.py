"""The released commands, flags, functions, parameters and stream names."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import driftstudy
from released.usage import EVALUATE, FIXTURES, INSPECT, STUDY, fingerprint, parameters_of

RELEASED = json.loads((FIXTURES / "surface.json").read_text())


@pytest.fixture
def command(cli, tmp_path):
    """Runs a command among the study's files, and returns what it printed."""
    shutil.copytree(STUDY, tmp_path, dirs_exist_ok=True)

    def run(*arguments):
        done = cli(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def assert_takes_released_arguments(function, released):
    """Each keeps its name, its default and its position; one that is new has a default."""
    today = parameters_of(function)
    assert [parameter for parameter in released if parameter not in today] == []
    by_position = [parameter for parameter in released if parameter[1] == "POSITIONAL_OR_KEYWORD"]
    assert today[: len(by_position)] == by_position
    assert [p for p in today if p not in released and p[2] is None and not p[1].startswith("VAR_")] == []


def assert_same_rows(rows, released):
    pinned = [{key: value for key, value in row.items() if key not in ("seconds", "drift")} for row in released]
    for row, old in zip(rows, pinned, strict=True):
        for key, value in old.items():  # Other builds of NumPy and SciPy round the last digits otherwise.
            assert row[key] == (pytest.approx(value, rel=1e-12) if isinstance(value, float) else value), key


@pytest.mark.parametrize("name", [name for name, flags in RELEASED["flags"].items() if flags])
def test_a_command_keeps_its_flags(command, name):
    assert set(RELEASED["flags"][name]) <= set(re.findall(r"--[\w-]+", command(name, "--help")))


def test_evaluate_prints_and_writes_the_same(command):
    assert_same_rows(json.loads(command(*EVALUATE, "--read", "scaling=standard")), RELEASED["evaluate"])
    assert Path("predictions.csv").read_text() == RELEASED["predictions"]


def test_inspect_describes_a_file_alike(command):
    report, released = json.loads(command(*INSPECT)), RELEASED["inspect"]
    assert set(released) <= set(report)
    for key in ("rows", "features", "missing", "target", "classes", "unlabelled", "coverage"):
        assert report[key] == released[key]


def test_list_keeps_every_stream_method_and_parameter(command):
    listed = json.loads(command("list", "--json"))
    for name in RELEASED["catalogue"]:
        assert {"title", "drift", "batch", "download", "credit"} <= set(listed["streams"][name])
    for name, parameters in RELEASED["methods"].items():
        assert {"title", "summary"} <= set(listed["methods"][name])
        assert set(parameters) <= set(listed["methods"][name]["parameters"])


def test_the_starter_learner_passes_check(command):
    Path("study.yaml").unlink()
    command("init", "book.xlsx", "--target", "fault", "--read", "sheet=readings")
    assert Path("study.yaml").is_file()
    assert "All checks passed" in command("check", "my_learner.py:MyLearner")


def test_rank_takes_its_flags_and_prints_a_rank_per_method(command):
    scores = [(stream, "good", 90 + stream % 3) for stream in range(12)] + [(s, "poor", 50 + s % 4) for s in range(12)]
    pd.DataFrame(scores, columns=["stream", "method", "kappa"]).to_csv("scores.csv", index=False)
    flags = ("--metric", "kappa", "--alpha", "0.1", "--no-blocks", "--test", "classical", "--json")
    assert json.loads(command("rank", "scores.csv", *flags)) == {"good": 1, "poor": 2}


def test_every_public_name_is_still_exported():
    assert [name for name in RELEASED["names"] if name not in driftstudy.__all__ or not hasattr(driftstudy, name)] == []
    assert driftstudy.UNLABELLED == -1
    assert issubclass(driftstudy.UserError, ValueError)
    assert issubclass(driftstudy.LearnerError, RuntimeError)


@pytest.mark.parametrize("name", RELEASED["signatures"])
def test_a_public_function_takes_its_released_arguments(name):
    released = RELEASED["signatures"][name]
    if name == "rank":  # Its default stood for no choice, so that nobody could choose that metric.
        released = [[key, kind, "None" if key == "metric" else default] for key, kind, default in released]
    assert_takes_released_arguments(getattr(driftstudy, name), released)


def test_python_evaluates_as_the_released_command_did():
    stream = driftstudy.read_stream(STUDY / "book.xlsx", target="fault", sheet="readings", scaling="standard")
    methods = {"Means": (f"{STUDY / 'learner.py'}:Means", {"noise": 0.5})}
    scores = driftstudy.evaluate(stream, methods, "uniform:0.5+delay:3", replicates=2, seed=3, batch=2, fading=0.999)
    assert_same_rows(scores.astype(object).where(scores.notna(), None).to_dict("records"), RELEASED["evaluate"])


@pytest.mark.parametrize("name", [name for name, rows in RELEASED["catalogue"].items() if rows is not None])
def test_a_generated_stream_keeps_its_rows(name):
    assert fingerprint(driftstudy.read_stream(name)) == RELEASED["catalogue"][name]
