"""The paper and its tables, from the LEVEL_IW archive and from a small replication with known answers."""

import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from made_results import made_results

from driftstudy.base.errors import UserError
from driftstudy.methods.registry import METHODS
from driftstudy.reporting.agreement import NO_REASON, compare, overview
from driftstudy.reporting.conclusions import write_conclusions
from driftstudy.reporting.csv_files import write_csv
from driftstudy.reporting.document import document
from driftstudy.reporting.paper import write_paper
from driftstudy.reporting.references import works
from driftstudy.reporting.results import Results
from driftstudy.reporting.tables.contents import write_tables
from driftstudy.reporting.tables.scores import means_table, scores_table
from driftstudy.reporting.tables.table import Table, latex, write_table
from driftstudy.streams.catalogue import CATALOGUE
from driftstudy.study.reading import read_study
from driftstudy.study.schema.outputs import TableEntry

ROOT = Path(__file__).parents[2]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def text_of(paragraph):
    return f"{paragraph['lead']} {''.join(part['text'] for part in paragraph['parts'])}".strip()


def blocks_of(content, printed_only=False):
    return [block for part in content["sections"] if part["printed"] or not printed_only for block in part["blocks"]]


def paragraphs_of(blocks):
    nested = ([block] if block["type"] == "paragraph" else block["comments"] + block["notes"] for block in blocks)
    return [paragraph for paragraphs in nested for paragraph in paragraphs]


def pdflatex(folder, name):
    command = ["pdflatex", "-halt-on-error", name]
    done = subprocess.run(command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL, text=True)
    assert done.returncode == 0, done.stdout[-1500:]
    return done.stdout


@pytest.fixture(scope="module")
def level_iw(tmp_path_factory):
    """The results, and their tables and figures as the writers give them. The figures are not drawn."""
    folder = shutil.copytree(ROOT / "results/archive/level-iw", tmp_path_factory.mktemp("paper") / "level-iw")
    study = read_study([ROOT / "config/level-iw.yaml"], {})
    titles = {method.name: method.title or METHODS[method.name].title for method in study.methods}
    published = {"scores": {"path": str(ROOT / "config" / study.published.scores)}}
    results = Results(folder, {"study": study.model_dump(mode="json"), "method_titles": titles, "published": published})
    write_conclusions(results)
    (folder / "tables").mkdir()
    names = ["agreement", *(figure.name for figure in study.figures)]
    figures = [{"name": name, "caption": "Not drawn.", "category": "curves", "file": None} for name in names]
    return results, write_tables(results, folder / "tables"), figures


def test_a_replication_opens_on_its_summary_and_follows_the_papers_order(level_iw):
    content = document(*level_iw)
    summary = content["sections"][0]["blocks"]
    assert "regenerates 4 tables and 5 figures" in text_of(summary[0])
    assert "Of 99 cells with a pass mark, we meet 98, though in 10 of them we are over 2 points off" in text_of(
        summary[1]
    )
    assert [block["id"] for block in summary[2:4]] == ["figure-agreement", "table-claims"]
    verdicts = [row["cells"][2]["text"] for row in summary[3]["rows"]]
    assert verdicts == ["holds", "contradicted", "holds", "inconclusive", "inconclusive"]
    body = [block for part in content["sections"][1:] if not part["appendix"] for block in part["blocks"]]
    items = [block for block in body if block["type"] != "paragraph"]
    assert [item["number"] for item in items] == ["I", "II", "2", "3", "4", "5", "6", "III", "IV"]
    assert all(item["comments"] for item in items if item["type"] == "table")


def test_every_link_resolves_and_every_caveat_and_reason_stands_once(level_iw):
    content = document(*level_iw)
    blocks = blocks_of(content)
    ids = Counter([*(block["id"] for block in blocks if block["id"]), *(part["id"] for part in content["sections"])])
    assert max(ids.values()) == 1
    assert {part["link"] for paragraph in paragraphs_of(blocks) for part in paragraph["parts"]} - {""} <= set(ids)
    texts = [text_of(paragraph) for paragraph in paragraphs_of(blocks_of(content, printed_only=True))]
    assert sum("APT declined" in text for text in texts) == 1
    assert not [text for text in texts if NO_REASON in text]
    for entry in level_iw[0].study.published.reasons:
        assert sum(entry.reason in text for text in texts) == 1
    assert any("over the limit of 5 on 7 of 15 streams" in text for text in texts)


def test_the_methods_table_gives_the_values(level_iw):
    text = (level_iw[0].folder / "tables/methods.md").read_text()
    assert all(value in text for value in ("ridge = 0.1", "radius = 0.1", "k = 10 on keystroke"))


@pytest.mark.parametrize(("tables", "message"), [(["I", "I"], "twice"), (["XI"], "table in the outline")])
def test_an_outline_that_names_a_table_wrongly_is_refused(level_iw, tables, message):
    results, *items = level_iw
    study = results.settings["study"] | {"outline": [{"title": "One", "tables": tables}]}
    with pytest.raises(UserError, match=message):
        document(Results(results.folder, results.settings | {"study": study}), *items)


@needs("bibtex")
def test_the_manuscript_compiles_with_every_citation_and_reference(level_iw):
    folder = level_iw[0].folder
    write_paper(*level_iw)
    assert (folder / "paper.pdf").read_bytes().startswith(b"%PDF")
    keys = re.findall(r"@\w+\{(.+),", (folder / "references.bib").read_text())
    assert {"umer-level-iw", "dyer2014", "killourhy2009", "scott1974"} <= set(keys)
    assert "soares2023" not in keys
    pdflatex(folder, "paper")
    subprocess.run(["bibtex", "paper"], cwd=folder, check=True, capture_output=True)
    pdflatex(folder, "paper")
    assert not re.findall(r"undefined|Overfull|too large", pdflatex(folder, "paper"))


@needs("pdflatex")
@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
def test_tables_fit_the_page_of_a_document_that_they_are_pasted_into(level_iw, tmp_path, columns):
    rows = [[f"group {i // 50}", f"stream {i}", *["81.5 ± 10.2"] * 20] for i in range(120)]
    large = Table("Large.", ["Group", "Stream", *["A long title of a method"] * 20], rows, "scores", ["A note."] * 44)
    large.text_columns, large.grouped = 2, True
    pasted = [latex(large, {}), *(path.read_text() for path in sorted((level_iw[0].folder / "tables").glob("*.tex")))]
    assert pasted[0].count("81.5") == 120 * 20
    assert [line for line in pasted[0].splitlines() if "A note" in line] == ["% Note: A note."]
    body = "\\clearpage\n".join(pasted)
    (tmp_path / "t.tex").write_text(
        f"\\documentclass[{columns}]{{article}}\\usepackage{{booktabs,graphicx}}\\begin{{document}}\n{body}\\end{{document}}"
    )
    assert not re.findall(r"Overfull.*|Float too large.*", pdflatex(tmp_path, "t"))


@needs("pdflatex")
@needs("pdftotext")
def test_a_long_class_name_keeps_to_its_column_in_the_paper_and_the_manuscript(level_iw, tmp_path):
    results, tables, figures = level_iw
    name, settings = "capymoa.classifier:AdaptiveRandomForestClassifier", "Zzz = 1, " * 60
    wide = {"header": ["Method", "Implementation", "Settings", "Replicates"], "rows": [["ARF", name, settings, "1"]]}
    tables = [table | wide if table["name"] == "methods" else table for table in tables]
    write_paper(Results(shutil.copytree(results.folder, tmp_path / "r"), results.settings), tables, figures)
    words = subprocess.check_output(["pdftotext", "-bbox", tmp_path / "r/paper.pdf", "-"], text=True)
    name_ends = re.findall(r'xMax="([\d.]+)"[^>]*>[^<]*(?:capymoa|Adaptive|ForestClassifier)', words)
    settings_start = re.findall(r'xMin="([\d.]+)"[^>]*>Zzz<', words)
    assert max(map(float, name_ends)) < min(map(float, settings_start))
    assert "Overfull" not in pdflatex(tmp_path / "r", "paper")


def test_every_subject_of_a_reference_exists():
    families = {entry.family for entry in CATALOGUE.values()}
    assert {stream for work in works().values() for stream in work.streams} <= families
    assert {method for work in works().values() for method in work.methods if method.islower()} <= set(METHODS)


@pytest.fixture
def replication(tmp_path):
    """Published, A scores 70 and 80, and B 60 and 60. `other` is a second reading of B."""
    ours = {"A": (70.5, 85), "B": (50, 54), "other": (60, 61)}
    scores = [{"stream": s, "method": m, "score": v} for m in ours for s, v in zip("xy", ours[m], strict=True)]
    limits = [{"title": name, "methods": name, "limit": 3} for name in ours]
    reasons = [{"methods": "B", "reason": "Ours is weaker."}, {"where": {"stream": "x"}, "reason": "Never missed."}]
    published = {"citation": "a paper", "readings": {"other": "B"}, "limits": limits, "reasons": reasons}
    results = made_results(scores, published=published)
    cells = {"stream": [*"xyxy"], "method": [*"AABB"], "published": [70, 80, 60, 60], "tolerance": [1, 1, 20, 20]}
    pd.DataFrame(cells).to_csv(tmp_path / "published.csv", index=False)
    results.folder, results.sweeps = tmp_path, results.scores[:0].assign(sweep="", setting="")
    results.settings["published"] = {"scores": {"path": tmp_path / "published.csv"}}
    write_csv(tmp_path / "comparison.csv", compare(results))
    return results


def test_published_cells_stand_beside_ours_and_each_miss_has_its_reason_or_none(replication, tmp_path):
    table = scores_table(replication, TableEntry(name="t", kind="scores", metric="prequential_accuracy"))
    assert [[str(cell) for cell in line.cells[1:]] for line in table.lines()] == [
        ["x", "70.5 [70.0]", "50.0 [60.0]", "60.0 [60.0]"],
        ["y", "85.0† [80.0]", "54.0 [60.0]", "61.0 [60.0]"],
        ["Mean", "77.8 [75.0]", "52.0 [60.0]", "60.5 [60.0]"],
    ]
    assert table.misses == [
        ("B (8.00 off, against a limit of 3).", "Ours is weaker."),
        ("A on y (85.0 against 80.0).", NO_REASON),
    ]
    table.name = "t"
    write_table(table, tmp_path, {})
    assert pd.read_csv(tmp_path / "t.csv")["A (published)"].tolist()[:3] == [70, 80, 75]


def test_the_overview_counts_other_readings_apart(replication):
    (text,) = overview(replication)
    assert "Of the 4 published scores that we ran, 25% are within 2 points" in text
    assert "We meet 1 of our 2 limits" in text
    assert "Other readings of the methods meet 1 of 1" in text


def test_means_are_over_the_streams(replication):
    table = means_table(replication, TableEntry(name="t", kind="means", metric="prequential_accuracy"))
    assert [str(cell) for cell in table.lines()[0].cells[2:]] == ["77.8 [75.0]", "52.0 [60.0]", "60.5 [60.0]"]


def test_a_sweep_has_its_mean_over_streams(level_iw):
    sweeps = pd.read_csv(level_iw[0].folder / "sweeps.csv")
    means = sweeps[sweeps["sweep"] == "nine-sigmas"].groupby("setting")["accuracy"].mean()
    table = next(table for table in level_iw[1] if table["name"] == "nine-sigmas")
    assert table["rows"][-1][1:-1] == ["Mean", *(f"{mean:.1f}" for mean in means)]
