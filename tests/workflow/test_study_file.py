import re
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import BaseModel
from support import ROOT

from driftstudy import UserError
from driftstudy.base.validation import validated
from driftstudy.study.expansion import stream_specs
from driftstudy.study.locations import shipped_studies
from driftstudy.study.reading import read_study
from driftstudy.study.schema import common, methods, outputs, streams, study
from driftstudy.study.schema.files import read_keys
from driftstudy.study.workflow.plan import RunJob, TuneJob
from driftstudy.study.workflow.planning import make_plan
from driftstudy.study.workflow.preflight import check_settings, check_streams

BASE = {"name": "s", "streams": ["sine1"], "methods": ["dp"]}
TUNED = {"name": "dp", "tune": {"trees": {"integer": [1, 5]}}}


def checked_plan(chosen, file=None):
    if isinstance(chosen, dict):
        chosen = validated(study.Study, chosen, "The study")
    plan = make_plan(chosen, file)
    check_streams(plan, chosen)
    check_settings(plan, chosen)
    return plan


@pytest.fixture(autouse=True)
def no_public_data(tmp_path, monkeypatch):
    monkeypatch.setattr("driftstudy.streams.downloads.PublicFile.local_path", lambda self: None)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "d.csv").write_text("x,y\n" + "1,a\n2,b\n" * 50)
    (tmp_path / "env.yaml").write_text("dependencies: [python]\n")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"replicate": 3}, "unknown key `replicate`"),
        ({"streams": [{"name": "sine1", "colour": "red"}]}, r"unknown key `streams\[0\].colour`"),
        ({"streams": ["sine1", "SINE1"]}, "listed twice"),
        ({"streams": []}, "at least 1"),
        ({"name": "../elsewhere"}, "names a folder"),
        ({"version": 2}, "version"),
        ({"labels": ["uniform:0.1", "uniform:0.10"]}, "listed twice"),
        ({"labels": ["initial"]}, "no batch size"),
        ({"methods": ["dpp"]}, "Did you mean 'dp'"),
        ({"methods": [{"name": "dp", "params": {"trees": 0}}]}, "trees must be"),
        ({"methods": [{"name": "dp", "tune": {"tres": {"integer": [1, 5]}}}]}, "Did you mean 'trees'"),
        ({"methods": [{"name": "dp", "tune": {"trees": {"uniform": [1, 5]}}}]}, "trees must be a whole"),
        ({"methods": [TUNED | {"params": {"trees": 3}}]}, "both fixed and tuned"),
        ({"methods": [TUNED], "streams": ["d.csv"]}, "score_from: 0.1"),
        ({"methods": [TUNED], "labels": "initial:100"}, "no revealed label"),
        ({"methods": [{"name": "dp", "replicates": 2}]}, "more replicates"),
        ({"sweeps": [{"name": "w", "method": "dp", "parameter": "detector", "values": ["ddm", "dmm"]}]}, "not 'dmm'"),
        ({"tables": [{"name": "t", "kind": "scores", "where": {"drift": "abrupd"}}]}, "Did you mean 'abrupt'"),
        ({"claims": [{"claim": "c", "test": "beats", "method": "dp", "other": "osnn"}]}, "Unknown method"),
        ({"streams": ["sine1", "sensor"]}, "list sensor under omit_unavailable"),
        ({"methods": [{"name": "logged", "params": {"column": "x"}}]}, "'sine1' is not read from one"),
        ({"sweeps": [{"name": "w", "method": "dp", "parameter": "decide", "values": [0.5, 2]}]}, "a threshold"),
        ({"methods": [{"name": "dp", "resources": {"runtime": 5}}]}, "the method's `minutes`"),
        ({"methods": [{"name": "dp", "resources": {"mem_mb": "8G"}}]}, "number of megabytes"),
        ({"methods": [{"name": "dp", "conda": "neural"}]}, r"the environment's \.yaml file"),
        ({"methods": [{"name": "dp", "conda": "neural.yaml"}]}, "neural.yaml, which does not exist"),
        ({"methods": [{"name": "absent.net:Net", "conda": "env.yaml"}]}, "add `--sdm conda`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes_are_caught_before_any_job(keys, message):
    with pytest.raises(UserError, match=message):
        checked_plan(BASE | keys)


def test_a_repeated_key_is_refused_and_exponents_are_numbers(tmp_path):
    (tmp_path / "a.yaml").write_text("seed: 1\nx: 1e-3\n")
    (tmp_path / "b.yaml").write_text("extends: a.yaml\nseed: 2\n")
    assert read_keys(tmp_path / "b.yaml") == {"seed": 2, "x": 0.001}
    (tmp_path / "a.yaml").write_text("seed: 1\nseed: 2\n")
    with pytest.raises(UserError, match="'seed' is repeated"):
        read_keys(tmp_path / "a.yaml")


def test_a_generators_streams_share_one_tuning_on_a_separate_stream():
    plan = checked_plan(BASE | {"streams": ["sine1", "sine2-gradual"], "methods": [TUNED]})
    (tuning,) = plan.pending_of(TuneJob)
    assert tuning.stream.spec.recipe == {"validation": "sine"}
    assert [job.tune for job in plan.pending_of(RunJob)] == [tuning, tuning]


def test_logged_columns_are_read_apart_on_the_streams_that_their_methods_run_on():
    methods = [{"name": "logged", "params": {"column": "old"}, "streams": "d"}, "dp"]
    sweep = {"name": "models", "method": "logged", "parameter": "column", "values": ["older", "old"]}
    keys = BASE | {"streams": ["d.csv", {"name": "e", "file": "d.csv"}, "sine1"], "methods": methods, "sweeps": [sweep]}
    specs = stream_specs(validated(study.Study, keys, "The study"), Path())
    assert [spec.recipe.get("logged") for spec in specs] == [["old", "older"], None, None]


def test_a_methods_own_environment_names_its_jobs_alone_and_its_resources_name_none():
    def digests(**keys):
        chosen = validated(study.Study, BASE | {"methods": ["majority", {"name": "dp", **keys}]}, "The study")
        return [job.digest for job in make_plan(chosen, in_conda=True).all_of(RunJob)]

    plain, own = digests(), digests(conda="env.yaml")
    assert digests(resources={"gpu": 1, "mem_mb": 9}, minutes=5) == plain
    Path("env.yaml").write_text("dependencies: [python, pytorch]\n")
    of_majority, of_dp = zip(plain, own, digests(conda="env.yaml"), digests(threads=2), strict=True)
    assert (len(set(of_majority)), len(set(of_dp))) == (1, 4)


@pytest.mark.parametrize("name", shipped_studies())
def test_shipped_studies_are_valid(name, monkeypatch):
    monkeypatch.delenv("DRIFTSTUDY_OFFLINE")  # A dry run downloads nothing.
    shipped = read_study([shipped_studies()[name]], {})
    planned = checked_plan(shipped, shipped_studies()[name]).pending_of(RunJob)
    missing = {method.name for method in shipped.methods} - {job.bundle.method.name for job in planned}
    assert missing <= set(shipped.omit_unavailable or ())


LAUGHS = "a0: &a0 [x,x,x,x,x,x,x,x,x,x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(9))
ONE_METHOD = "methods: [majority]\n"
HOSTILE = {
    "more than 100,000 values": LAUGHS,
    "line 2 is not valid YAML: '2024-13-45' cannot be read": ONE_METHOD + "title: 2024-13-45",
    "nested more than 40 deep": "notes: " + "[" * 3000 + "]" * 3000,
    "must hold keys": "",
    "spaces, not tabs": "streams:\n\t- sea1",
    "larger than a study file may be": "#" * 1_000_001,
    "800,000,000 rows": ONE_METHOD
    + f"streams: [{{name: g, generator: sea, concepts: {[1, 2] * 40}, rows_per_concept: 10000000}}]",
    "1,200,000,000 rows": ONE_METHOD
    + "streams: [{name: g, steps: 4000000, clusters: [{label: a, path: [[0]]}, {label: b, path: [[1]]}]}]",
}


@pytest.mark.parametrize(("message", "text"), HOSTILE.items(), ids=HOSTILE)
def test_a_file_that_would_crash_or_hang_gets_one_message(tmp_path, message, text):
    (tmp_path / "study.yaml").write_text(text)
    command = [sys.executable, "-m", "driftstudy", "run", "study.yaml"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 2
    assert re.fullmatch(f"(Using .*\n)?Error: .*{message}.*\n", done.stderr)


def test_every_key_is_documented():
    guide = (ROOT / "config" / "README.md").read_text()
    models = [
        m for module in (common, methods, outputs, streams, study) for m in vars(module).values() if isinstance(m, type)
    ]
    keys = {
        key for model in models if issubclass(model, BaseModel) and model is not BaseModel for key in model.model_fields
    }
    assert keys - set(re.findall(r"`(\w+)", guide)) == set()
