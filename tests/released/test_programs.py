"""The programs in the second release's docs, word for word."""

import json
import runpy
import shlex
import tarfile
from pathlib import Path

import pytest
from support import run_in_process

from driftstudy.base.validation import validated
from driftstudy.study.schema.files import parse_yaml
from driftstudy.study.schema.study import Study
from driftstudy.study.workflow.planning import make_plan
from driftstudy.study.workflow.preflight import check_settings, check_streams
from released.usage import FIXTURES

with tarfile.open(FIXTURES / "docs-2.tar.xz") as packed:
    BLOCKS, PUMPS = json.load(packed.extractfile("./blocks.json")), packed.extractfile("./pumps.csv").read()

pytestmark = pytest.mark.filterwarnings("ignore::driftstudy.base.errors.DataWarning")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pumps.csv").write_bytes(PUMPS)


def code_of(page, language):
    return [block["code"] for block in BLOCKS[page] if block["language"] == language]


def obey(line, cli):
    """What one line of a tutorial prints."""
    match shlex.split(line, comments=True):
        case ["driftstudy", "run", study, *_]:
            run_in_process(study, "tables")
        case ["driftstudy", *arguments]:
            done = cli(*arguments)
            assert done.returncode == 0, done.stderr
            return done.stdout
        case ["python", script]:
            runpy.run_path(script, run_name="__main__")
        case ["cat", *files]:
            return "".join(Path(file).read_text(encoding="utf-8") for file in files)
        case _:
            raise ValueError(line)
    return ""


@pytest.mark.parametrize(
    ("page", "promised"),
    [("docs/tutorial.md", ["2,000 rows", "All checks passed", "mine"]), ("docs/tutorial-log.md", ["weekly boosting"])],
)
def test_a_tutorial_can_be_followed(page, promised, cli):
    printed = ""
    for block in BLOCKS[page]:
        if block["file"]:
            Path(block["file"]).write_text(block["code"])
        else:
            printed += "".join(obey(line, cli) for line in block["code"].splitlines())
    assert [text for text in promised if text not in printed] == []


@pytest.mark.parametrize(
    ("page", "outcome"),
    [
        ("docs/methods.md", lambda names: set(names["scores"]["method"]) == {"tree", "small forest", "floor"}),
        ("docs/drift.md", lambda names: len(names["severities"]) == 3),
        ("docs/models.md", lambda names: names["model"].rows == 202),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_python_example_runs(page, outcome):
    (code,), names = code_of(page, "python"), {}
    exec(code, names)
    assert outcome(names)


def studies_in(page):
    """Most examples are a few keys of a study."""
    examples = [parse_yaml(code) for code in code_of(page, "yaml") if not code.startswith("class_shares")]
    return [validated(Study, {"name": "s", "streams": "sine1", "methods": "majority"} | e, page) for e in examples]


@pytest.mark.parametrize(("page", "examples"), [("docs/methods.md", 1), ("docs/metrics.md", 2), ("docs/streams.md", 1)])
def test_an_example_of_keys_passes_the_checks_before_a_run(page, examples):
    pytest.importorskip("river")
    for code in code_of(page, "python"):
        if code.startswith("# "):
            Path(code.split()[1]).write_text(code)
    for study in studies_in(page)[-examples:]:
        plan = make_plan(study)
        check_streams(plan, study)
        check_settings(plan, study)


@pytest.mark.parametrize("page", ["config/README.md", "docs/streams.md", "docs/tutorial-rivals.md"])
def test_an_example_that_needs_other_files_is_still_a_valid_study(page):
    assert len(studies_in(page)[0].streams) > 1
