"""What figures draw, read from their artists."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_results import made_results
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from driftstudy.reporting.comparisons import compared
from driftstudy.reporting.figures import contents, lines, overview
from driftstudy.reporting.figures.style import COLOURS, mark_timeline, method_styles
from driftstudy.reporting.results import Results
from driftstudy.study.reading import read_study
from driftstudy.study.schema.outputs import FigureEntry

STUDIES = sorted((Path(__file__).parents[2] / "config").glob("*.yaml"))
# Over eight streams, relay's lead over each method.
LEADS = {"relay": [0] * 8, "dp": [3, -2, 1, -1, 2, -2, 1, 2], "osnn": [9, 11, 10, 12, 8, 10, 9, 11]}


def study(labellings=("given",), **keys):
    scores = [
        {"stream": f"s{stream}", "labels": labels, "method": method, "score": 70 + stream - lead}
        for labels in labellings
        for method, leads in LEADS.items()
        for stream, lead in enumerate(leads)
    ]
    return made_results(scores, **keys)


@pytest.mark.parametrize("file", STUDIES, ids=lambda file: file.stem)
def test_each_method_of_a_shipped_study_has_its_own_colour(file):
    keys = read_study([file], {}).model_dump()
    colours = [style["color"] for style in method_styles(Results(Path(), {"study": keys})).values()]
    assert len(set(colours)) == len(keys["methods"])


def test_no_two_colours_are_close():
    assert min(np.linalg.norm(np.subtract(*map(to_rgb, pair))) for pair in combinations(COLOURS, 2)) > 0.15


def test_standings_draw_the_comparisons_own_differences_and_intervals():
    results, entry = study(), FigureEntry(name="s", kind="standings")
    leads = compared(results, entry, results.metric(None)).leads
    (axes,) = overview.standings(results, entry).figure.axes
    _, leader, dp_interval, dp, osnn_interval, osnn = axes.lines
    assert [point.get_xdata()[0] for point in (leader, dp, osnn)] == pytest.approx([0, -0.5, -10])
    assert list(dp_interval.get_xdata()) == [-leads["dp"].high, -leads["dp"].low]
    assert list(osnn_interval.get_xdata()) == [-leads["osnn"].high, -leads["osnn"].low]
    assert leader.get_color() == dp.get_color() != osnn.get_color()


def test_a_difference_that_was_not_tested_has_no_interval_and_is_not_called_close():
    results = made_results([{"stream": "s", "method": m, "score": score} for m, score in [("dp", 70), ("osnn", 72)]])
    drawing = overview.differences(results, FigureEntry(name="d", kind="differences"))
    (panel,) = drawing.plot["shown"]
    rows = [(row["title"], row["standing"], row["difference_text"], row["interval"]) for row in panel["rows"]]
    assert rows == [("osnn", "leader", "leader", []), ("dp", "untested", "-2.00", [])]
    assert drawing.caption.endswith("No difference could be tested.")


def test_where_lower_is_better_the_others_lie_above_the_leader():
    results = study()
    results.scores["log_loss"] = (100 - results.scores["accuracy"]) / 100
    (panel,) = overview.differences(results, FigureEntry(name="d", kind="differences", metric="log_loss")).plot["shown"]
    leader, _, last = panel["rows"]
    assert (leader["title"], last["title"], last["difference_text"]) == ("relay", "osnn", "+0.100")
    assert panel["zero"] == leader["difference"] < last["interval"][0] < last["difference"] < last["interval"][1]


def test_only_labellings_on_one_scale_are_joined_by_a_line():
    results = study(["uniform:0.2", "initial:400", "nonuniform:0.1", "uniform:0.05"])
    above, below = overview.availability(results, FigureEntry(name="a", kind="availability")).figure.axes
    titles = [" ".join(label.get_text().split()) for label in below.get_xticklabels()]
    drawn = {tuple(titles[round(x)] for x in line.get_xdata()) for line in above.lines if line.get_marker() != "None"}
    assert drawn == {
        ("5% of labels", "20% of labels"),
        ("labels for the first 400 rows only",),
        ("10% of labels, by region",),
    }


@pytest.mark.parametrize(("values", "line"), [([10, 2], "-"), (["ddm", "adwin"], "None")])
def test_only_settings_that_are_numbers_are_joined_by_a_line(values, line):
    results = study(sweeps=[{"name": "w", "method": "dp", "parameter": "p", "values": values}])
    results.sweeps = results.scores.query("method == 'dp' and stream == 's0'").merge(
        pd.DataFrame({"sweep": "w", "setting": map(str, values)}), how="cross"
    )
    (axes,) = lines.sweep(results, FigureEntry(name="w", kind="sweep", stream="s0", sweeps=["w"])).figure.axes
    assert [drawn.get_linestyle() for drawn in axes.lines] == [line]


@pytest.mark.parametrize(("first_row", "label"), [(0, "20 November 2023"), (42, "30 December 2023")])
def test_a_date_axis_names_the_day_on_which_it_begins(first_row, label):
    start = pd.Timestamp("2023-11-20").timestamp()
    facts = {"dated": True, "dates": [(0, start), (82, start + 82 * 86_400)]}  # A row a day.
    stream, axes = study(facts=facts).streams["s0"], Figure().subplots()
    axes.plot(stream.positions([first_row, 82]), [0, 1])  # Matplotlib adds a margin of 5% of the days.
    mark_timeline(stream, axes)
    assert axes.get_xlabel() == f"Date, from {label}"


def test_caveats_stand_beside_a_figure_and_leave_its_picture_alone(tmp_path):
    pictures, entry = [], FigureEntry(name="s", kind="standings", where={"stream": "s0"})
    for note in ("", "Its labels are made up."):
        drawn = contents.draw_figure(study(facts={"note": note}), entry, tmp_path)
        pictures.append((tmp_path / "s.png").read_bytes())
    assert any("made up" in note for note in drawn["notes"])
    assert pictures[0] == pictures[1]
