"""report.html of a small made-up study, in Chromium."""

import re
import shutil
import subprocess
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from made_results import made_results

from driftstudy.drift.findings import RULE, Change, Diagnosis
from driftstudy.metrics.registry import METRICS
from driftstudy.reporting.conclusions import write_conclusions
from driftstudy.reporting.figures.contents import draw_figure
from driftstudy.reporting.report import write_report
from driftstudy.reporting.tables.differences import summary_table
from driftstudy.reporting.tables.scores import scores_table
from driftstudy.reporting.tables.table import Table, write_table
from driftstudy.study.schema.outputs import FigureEntry, TableEntry

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")

MARKUP = "<b>a</b> & </script><i>"
LEVELS = {"htnb": 60, "osnn": 70, "oaue": 71, "rcd": 72, "ddd": 73, "dp": 74, "ozabag": 75, "relay": 80}
STREAMS = ["s3", "s10", "s1", "s4", "s2", MARKUP]
LABELS = ["given", "uniform:0.1"]
ROWS = range(1000, 50_001, 1000)
WIDE, NARROW = {"width": 1280, "height": 800}, {"width": 390, "height": 800}


def score(stream, method):
    """Relay leads on every stream, by a margin that varies."""
    place = STREAMS.index(stream)
    return LEVELS[method] + place + (method == "relay") * (place % 3 - 1)


def made_curves():
    """A curve rises by a point every 10,000 rows. s3 has none under the second labelling, and kappa is nearly 0."""
    rows = [
        (stream, labels, method, METRICS[metric].series, x, value)
        for stream in STREAMS
        for labels in LABELS
        for method in LEVELS
        for x in ROWS
        for metric, value in [("prequential_accuracy", score(stream, method) + x / 10_000), ("kappa", -2.17e-11)]
        if (stream, labels) != ("s3", LABELS[1])
    ]
    return pd.DataFrame(rows, columns=["stream", "labels", "method", "series", "x", "value"]).assign(sweep="")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    scores = [
        {"stream": stream, "labels": labels, "method": method, "score": score(stream, method)}
        for labels in LABELS
        for stream in STREAMS
        for method in LEVELS
    ]
    results = made_results(scores, facts={"drifts": [20_000], "note": "Its labels are made up."}, title=MARKUP)
    results.folder = tmp_path_factory.mktemp("results")
    results.settings["method_titles"] = {"htnb": MARKUP}
    results.provenance |= {"versions": {}, "source_digest": ""}
    results.curves, results.sweeps = made_curves(), results.scores.iloc[:0]
    results.diagnoses = {"s3": Diagnosis([Change(30_000, None, RULE)])}
    write_conclusions(results)
    kinds = [["b", "1,200", "slow"], ["c", "–", "fast"], ["a", "90", "middling"], ["d", "-3.5", "brisk"]]
    tables = {
        "summary": summary_table(results),
        "scores": scores_table(results, TableEntry(name="scores", kind="scores")),
        "kinds": Table("Kinds.", ["Name", "Size", "Pace"], kinds, "setup"),
        "ones": Table("All rank 1.", ["Method", "Rank"], [["a", "1"]], "ranks", trivial=True),
    }
    for part in ("tables", "figures"):
        (results.folder / part).mkdir()
    for name, table in tables.items():
        table.name = name
        write_table(table, results.folder / "tables", {})
    entries = [FigureEntry(name="differences", kind="differences"), FigureEntry(name="c", kind="curves", stream="s1")]
    figures = [draw_figure(results, entry, results.folder / "figures") for entry in entries]
    write_report(results, [asdict(table) for table in tables.values()], figures)
    (results.folder / "elsewhere.html").write_text("<p>Another page")
    return results.folder


@pytest.fixture(scope="module")
def tab():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=CHROMIUM).new_page(offline=True, viewport=WIDE)
        yield tab


@pytest.fixture(scope="module")
def opened(tab, folder):
    """The report, loaded once. A test leaves it as it found it, or sets all that it depends on."""
    faults = []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
    tab.goto((folder / "report.html").as_uri())
    yield tab
    assert faults == []


@pytest.fixture
def page(opened):
    opened.set_viewport_size(WIDE)
    opened.emulate_media(media="null", color_scheme="light")
    choose(opened, Stream="s3", Labels="all labels", Metric="prequential accuracy")
    opened.click("#explorer-all")
    return opened


def choose(page, **choices):
    for name, option in choices.items():
        page.get_by_label(name, exact=True).select_option(label=option)


def plot(page, expression):
    return page.locator("#explorer-plot").evaluate(f"plot => {expression}")


def column(page, table, index):
    return page.locator(f"#table-{table} td:nth-child({index})").all_text_contents()


def test_it_opens_on_the_answer_and_the_differences_from_the_leader(page):
    page.evaluate("scrollTo(0, 0)")
    answer, panel = page.locator("main p").first, page.locator(".panel").first
    assert "relay" in answer.inner_text()
    assert panel.bounding_box()["y"] + panel.bounding_box()["height"] < WIDE["height"]
    rows = panel.locator("[role=row]:not(.heads)")
    assert rows.nth(0).inner_text().split() == ["relay", "82.5", "leader"]
    assert rows.nth(1).inner_text().split()[:3] == ["ozabag", "77.5", "-5.00"]
    near, far, zero = (rows.nth(row).locator(".dot").bounding_box()["x"] for row in (1, 7, 0))
    assert (zero - far) / (zero - near) == pytest.approx(20 / 5, rel=0.02)
    assert panel.locator(".interval").count() == len(LEVELS) - 1
    assert page.locator("#table-ones").count() == 0


def test_names_stay_text_and_every_link_has_its_target(page):
    assert page.title() == page.inner_text("h1") == MARKUP
    assert page.locator("main b", has_text=re.compile("^a$")).count() == 0
    assert MARKUP in column(page, "scores", 2)
    page.locator("#explorer-plot").hover()
    page.locator(".hoverlayer", has_text=MARKUP).wait_for()
    targets = page.eval_on_selector_all("a[href^='#']", "links => links.map((link) => link.hash.slice(1))")
    assert any(target.startswith("caveat-") for target in targets)
    assert set(targets) <= set(page.eval_on_selector_all("[id]", "all => all.map((element) => element.id)"))
    assert page.locator("img").evaluate("picture => picture.naturalWidth") == 700


def test_after_back_the_plot_is_of_the_stream_that_is_named(page, folder):
    choose(page, Stream="s2", Labels="10% of labels")
    page.get_by_label("Only relay").click()
    page.click("nav >> text=Scores")
    page.goto((folder / "elsewhere.html").as_uri())
    page.go_back()
    assert page.get_by_label("Stream", exact=True).input_value() == "s2"
    assert page.inner_text("#explorer-title") == "Prequential accuracy (%) on s2, with 10% of labels"
    assert plot(page, "plot.data.map((line) => [line.name, line.y.at(-1)])") == [["relay", score("s2", "relay") + 5]]


def test_the_plot_marks_drifts_keeps_its_zoom_and_says_when_it_is_empty(page):
    assert plot(page, "[plot.layout.shapes[0].x0, plot.layout.annotations[0].x]") == [20_000, 30_000]
    area = page.locator("#explorer-plot .nsewdrag")
    area.drag_to(area, source_position={"x": 200, "y": 100}, target_position={"x": 400, "y": 100}, force=True)
    zoomed = plot(page, "plot.layout.xaxis.range")
    assert ROWS[0] < zoomed[0] < zoomed[1] < ROWS[-1]
    page.get_by_label("Only dp").click()
    choose(page, Metric=METRICS["kappa"].title)
    assert plot(page, "plot.layout.xaxis.range") == zoomed
    assert plot(page, "plot.data.map((line) => [...new Set(line.y)])") == [[0]]
    page.get_by_role("checkbox", name="dp").uncheck()
    assert "No method is ticked" in page.text_content("#explorer-plot")
    choose(page, Labels="10% of labels")
    assert "No method has such a curve" in page.text_content("#explorer-plot")
    choose(page, Stream="s1")
    page.click("#explorer-all")
    assert plot(page, "[plot.data.length, plot.layout.xaxis.range]") == [len(LEVELS), [ROWS[0], ROWS[-1]]]


def test_values_can_be_read_by_keyboard(page):
    slider = page.get_by_role("slider")
    slider.press("Home")
    slider.press("ArrowRight")
    assert page.inner_text("#explorer-position") == "row 2,000"
    assert page.locator(".legend li", has_text="osnn").locator("output").inner_text() == "70.2"
    assert "osnn 70.2" in slider.get_attribute("aria-valuetext")


@pytest.mark.parametrize(
    ("heading", "up", "down"), [("Name", "abcd", "dcba"), ("Size", "dabc", "badc"), ("Pace", "dcab", "bacd")]
)
def test_numbers_and_text_sort_up_then_down_and_then_as_they_were(opened, heading, up, down):
    for expected in (up, down, "bcad"):
        opened.click(f"#table-kinds >> text={heading}")
        assert "".join(column(opened, "kinds", 1)) == expected


def test_means_stay_below_the_streams_that_they_are_of(opened):
    opened.click("#table-scores th >> text=osnn", click_count=2)
    assert column(opened, "scores", 2) == [*reversed(STREAMS), "Mean", "Average rank"] * 2
    assert column(opened, "scores", 1) == ["all labels"] * 8 + ["10% of labels"] * 8


@pytest.mark.parametrize(
    ("item", "kind", "file"),
    [
        ("table-scores", "LaTeX", "tables/scores.tex"),
        ("table-scores", "CSV", "tables/scores.csv"),
        ("figure-differences", "PDF", "figures/differences.pdf"),
    ],
)
def test_downloads_are_the_folders_own_files(opened, folder, item, kind, file):
    with opened.expect_download() as download:
        opened.click(f"#{item} .downloads >> text={kind}")
    assert download.value.suggested_filename == (folder / file).name
    assert download.value.path().read_bytes() == (folder / file).read_bytes()


def test_on_a_phone_the_plot_is_wide_and_headings_names_and_the_winner_are_in_view(page):
    page.set_viewport_size(NARROW)
    page.reload()
    assert page.evaluate("document.documentElement.scrollWidth") == NARROW["width"]
    assert page.locator("#explorer-plot .nsewdrag").bounding_box()["width"] > 260
    page.click("nav >> text=Scores")
    menu = page.locator("nav").bounding_box()
    assert page.locator("#scores h2").bounding_box()["y"] >= menu["y"] + menu["height"]
    page.locator("#table-scores .scroll").evaluate("box => { box.style.maxHeight = '200px'; box.scrollTop = 100; }")
    box = page.locator("#table-scores .scroll").bounding_box()
    for text in ("Stream", "relay"):
        heading = page.locator("#table-scores th", has_text=text).bounding_box()
        assert box["x"] <= heading["x"] <= box["x"] + box["width"] - heading["width"] + 1
        assert heading["y"] == pytest.approx(box["y"], abs=3)


def test_every_line_shows_in_the_dark_style(page):
    def luminance(colour):
        return np.array(re.findall(r"\d+", colour)[:3], dtype=float) ** 2.2 @ [0.2126, 0.7152, 0.0722] / 255**2.2

    page.emulate_media(color_scheme="dark")
    page.wait_for_function("document.getElementById('explorer-plot').layout.paper_bgcolor !== '#ffffff'")
    ground = luminance(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    colours = plot(page, "plot.data.map((line) => line.line.color)")
    assert len(set(colours)) == len(LEVELS)
    assert min((luminance(colour) + 0.05) / (ground + 0.05) for colour in colours) > 3


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed")
def test_print_keeps_the_legend_the_whole_plot_and_every_column(page):
    printed = subprocess.check_output(["pdftotext", "-layout", "-", "-"], input=page.pdf(format="A4")).decode()
    explorer = printed[printed.index("Explore the curves") : printed.index("Means over replicates")]
    assert all(name in explorer for name in [*list(LEVELS)[1:], "40,000"])
    assert "only this" not in printed
    assert re.search(r"Mean +62\.5 +72\.5 +73\.5 +74\.5 +75\.5 +76\.5 +77\.5 +82\.5", printed)
