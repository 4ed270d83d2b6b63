import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT

PAGES = [ROOT / "README.md", ROOT / "config" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:Save \w+ as `(?P<file>[^`]+)`[^\n]*\n\n)?```(?P<language>\w+)\n(?P<code>.*?)```", re.DOTALL)


def blocks(page):
    return BLOCK.finditer((ROOT / "docs" / page).read_text(encoding="utf-8"))


def test_the_tutorial_goes_from_a_messy_file_to_ranked_tables(tmp_path):
    shutil.copy(ROOT / "docs" / "pumps.csv", tmp_path)
    environment = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    printed = ""
    for block in blocks("tutorial.md"):
        if block["file"]:
            (tmp_path / block["file"]).write_text(block["code"])
        else:
            printed += subprocess.check_output(["sh", "-ec", block["code"]], cwd=tmp_path, env=environment, text=True)
    for promised in ("2,000 rows", "'Fault', 'fault'", "'Reading' looks like an identifier", "All checks passed"):
        assert promised in printed
    assert re.search(r"\|.*mine.*\|", printed)
    ranks = pd.read_csv(tmp_path / "results/pumps/ranks.csv").query("by == 'all' and metric == 'prequential_accuracy'")
    ranks = ranks.set_index("method")["rank"]
    assert ranks["mine"] < ranks["no_change"]
    log = pd.read_csv(tmp_path / "pumps.csv", sep=";", skiprows=2).dropna(how="all")
    assert set(pd.read_csv(tmp_path / "results/pumps/scores.csv")["rows"]) == {log["State"][400:].notna().sum()}


def test_the_python_example_runs():
    (block,), names = blocks("methods.md"), {}
    exec(block["code"], names)
    assert set(names["scores"]["method"]) == {"tree", "small forest", "floor"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
