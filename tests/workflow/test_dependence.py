"""No old score passes for new, wherever the code that changed lives. Mostly through real Snakemake."""

import inspect
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from small_studies import SIGNS, scores, signed, write_signs
from support import snakemake, write_study

from driftstudy.base.supervision import announce
from driftstudy.evaluation.decisions import decided
from driftstudy.evaluation.scoring import score
from driftstudy.methods.registry import resolve_method
from driftstudy.metrics.base import Metric
from driftstudy.reporting.results import Results
from driftstudy.study.execution import execute, prepare
from driftstudy.study.schema.streams import StreamEntry
from driftstudy.study.specs import MethodSpec, RunSpec, resolve_stream
from driftstudy.study.workflow.fingerprint import OURS, file_name
from driftstudy.study.workflow.jobs import code_that_runs_learners

# How each learner comes by its sign, and the file that holds it.
ROUTES = {
    "neighbour": ("from helper import SIGN", "helper.py"),
    "nested/root_helper": ("from rootutil import SIGN", "rootutil.py"),
    "package_init": ("import pkg.part\nSIGN = pkg.SIGN", "pkg/__init__.py"),
    "own_path": ("import sys\nsys.path.insert(0, 'far')\nfrom distant import SIGN", "far/distant.py"),
    "late_import": ("", "late.py"),
    "declared_file": ("SIGN = int(open('sign.txt').read().split('=')[1])", "sign.txt"),
    "library": ("from thirdparty import SIGN", "site-packages/thirdparty/__init__.py"),
}


def write(path, text):
    """An edit keeps the file's size and time, which is all that Python's own cache looks at."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    os.utime(path, (1e9, 1e9))


def install(folder, version):
    shutil.rmtree(folder / "site-packages/thirdparty", ignore_errors=True)  # As pip does, with its bytecode.
    for old in folder.glob("site-packages/*.dist-info"):
        old.rename(old.with_name(f"thirdparty-{version}.dist-info"))
    info = folder / f"site-packages/thirdparty-{version}.dist-info"
    write(info / "METADATA", f"Metadata-Version: 2.1\nName: thirdparty\nVersion: {version}\n")
    write(info / "top_level.txt", "thirdparty\n")


def test_an_edit_reruns_its_learner_by_whatever_route_it_is_loaded(tmp_path):
    write_signs(tmp_path)
    write(tmp_path / "pkg/part.py", "")
    for name, (prelude, _) in ROUTES.items():
        first_step = "global SIGN; from late import SIGN" if name == "late_import" else ""
        write(tmp_path / f"{name}.py", signed(prelude, first_step).replace("SIGN * X", "globals()['SIGN'] * X"))
    methods = [{"name": name.rpartition("/")[2], "method": f"{name}.py:Signed"} for name in ROUTES]
    methods[list(ROUTES).index("declared_file")]["files"] = ["sign.txt"]
    write_study(tmp_path, streams=[SIGNS], methods=methods)
    path = os.pathsep.join([str(tmp_path / "site-packages"), os.environ.get("PYTHONPATH", "")]).rstrip(os.pathsep)
    for sign, version, accuracy in (("+1", "1.0", 100), ("-1", "2.0", 0)):
        install(tmp_path, version)
        for _, file in ROUTES.values():
            write(tmp_path / file, f"SIGN = {sign}\n")
        snakemake(tmp_path, "scores", env=os.environ | {"PYTHONPATH": path})
        assert scores(tmp_path)["accuracy"].tolist() == [accuracy] * len(ROUTES)
        assert json.loads((tmp_path / "results/s/provenance.json").read_text())["versions"]["thirdparty"] == version


@pytest.mark.parametrize("edited", ["mine.py", "sign.txt"])
def test_a_job_whose_code_or_data_is_edited_while_the_study_runs_stores_nothing(tmp_path, edited):
    """The learner makes the edit itself, during the first of two jobs."""
    write_signs(tmp_path)
    (tmp_path / "sign.txt").write_text("+1")
    prelude = "from pathlib import Path\nSIGN = +1 * int(Path('sign.txt').read_text())"
    step = f"Path('edit').exists() and Path('{edited}').write_text(Path('{edited}').read_text().replace('+1', '-1', 1))"
    (tmp_path / "mine.py").write_text(signed(prelude, step + "; Path('edit').unlink(missing_ok=True)"))
    original = (tmp_path / edited).read_text()
    method = {"name": "mine", "method": "mine.py:Signed", "files": "sign.txt"}
    write_study(tmp_path, streams=[SIGNS, SIGNS | {"name": "twin"}], methods=[method])
    (tmp_path / "edit").touch()
    printed = snakemake(tmp_path, "scores", "--cores", "1", status=1)
    assert printed.count(f"Error: {edited} changed while the study was running") == 2
    assert not list(tmp_path.glob("results/s/runs/**/*.*z*"))
    (tmp_path / edited).write_text(original)
    snakemake(tmp_path, "scores")
    assert scores(tmp_path)["accuracy"].tolist() == [100, 100]


def file_of(thing):
    return file_name(Path(inspect.getfile(thing)))


@pytest.mark.parametrize("labels", ["uniform:0.5+delay:3", "initial:20", "active:0.5"])
def test_a_stored_run_rests_on_every_file_whose_code_runs_while_it_is_made(labels):
    """Whatever those files are called, and however they come to be imported."""
    stream = resolve_stream(StreamEntry(name="s", generator="sine", concepts=[1], rows_per_concept=100))
    spec = RunSpec(stream, labels, 0, MethodSpec("majority", resolve_method("majority")), seed=1)
    task, executed = prepare(spec), set()
    execute(spec, task)  # Importing is not what is watched.
    sys.setprofile(lambda frame, *_: executed.add(frame.f_code.co_filename))
    try:
        run = execute(spec, task)
    finally:
        sys.setprofile(None)
    ours = {name for name in map(file_name, map(Path, executed)) if name.startswith(OURS)}
    assert len(run.predictions) == 100
    assert len(ours) >= 4
    assert ours - code_that_runs_learners() == {file_of(announce)}, "which only says what to blame for a crash"


def test_a_stored_run_rests_on_no_metric_decision_rule_table_or_figure():
    apart = [file_of(decided), file_of(score), file_of(Metric).rpartition("/")[0], file_of(Results).rpartition("/")[0]]
    assert [name for name in code_that_runs_learners() if name.startswith(tuple(apart))] == []
