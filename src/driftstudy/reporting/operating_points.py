"""Where to set the alarm for a rare class: the table of thresholds, and the precision-recall curve."""

from typing import TYPE_CHECKING

import pandas as pd

from driftstudy.metrics.probabilistic import OPERATING_PREFIX, ROUND_SHARES
from driftstudy.metrics.registry import METRICS
from driftstudy.reporting.results import Results
from driftstudy.reporting.tables.table import Table
from driftstudy.reporting.wording import number
from driftstudy.study.schema.outputs import FigureEntry, Selection, TableEntry

if TYPE_CHECKING:
    from driftstudy.reporting.figures.style import Drawing

_FEWEST_ALERTS = 10  # The precision of fewer is mostly chance.
_MOST_ALERTS_PER_CASE = 15


def with_operating_points(results: Results) -> list[tuple[str, str]]:
    """Each stream and labelling for which the record has them."""
    curves = _recorded(results)
    return list(curves[["stream", "labels"]].drop_duplicates().itertuples(index=False, name=None))


def thresholds_table(results: Results, entry: TableEntry) -> Table:
    points = _points(results, entry)
    if points.empty:
        notes = ["Thresholds need two classes, one of them rare or both priced, and a method with probabilities."]
        return Table("Thresholds.", [], [], "scores", notes)
    stream, labels = points.iloc[0][["stream", "labels"]]
    facts, scored = results.streams[stream], results.select(entry.narrowed(stream=[stream], labels=[labels]))["rows"]
    points = points[points["x"].isin(ROUND_SHARES) & (points["alerts"] / 100 * scored.max() >= _FEWEST_ALERTS)]
    points = points[points["alerts"] / 100 <= _MOST_ALERTS_PER_CASE * facts.shares[str(facts.positive)]]
    points = points.drop_duplicates(["method", "threshold"])
    cells = {
        "Method": points["method"].map(results.method_title),
        "Threshold": points["threshold"].map(_threshold),
        "Rows flagged (%)": points["alerts"].map("{:.2f}".format),
    }
    if "alerts_per_day" in points:
        cells["Alerts per day"] = points["alerts_per_day"].map("{:,.1f}".format)
    cells["Precision (%)"] = points["precision"].map("{:.1f}".format)
    cells["Recall (%)"] = points["recall"].map("{:.1f}".format)
    if "cost" in points:
        cells["Cost per row"] = [number(cost, METRICS["cost"], like=points["cost"].min()) for cost in points["cost"]]
    caption = (
        f"Flagging a row of {facts.title} as {facts.positive} when its probability is at least a fixed threshold "
        f"({results.labels_title(labels)}). These thresholds were found afterwards, on the scored rows, and each "
        "figure is a mean over replicates."
    )
    return Table(caption, list(cells), [list(row) for row in zip(*cells.values(), strict=True)], "scores", grouped=True)


def precision_recall(results: Results, entry: FigureEntry) -> "Drawing":
    from matplotlib.figure import Figure  # The tables' job does without it.

    from driftstudy.reporting.figures import style

    points = _points(results, entry)
    if points.empty:
        raise style.NothingToDrawError("its stream has no rare class of two, or no method gave probabilities")
    stream, labels = points.iloc[0][["stream", "labels"]]
    facts, scored = results.streams[stream], results.select(entry)["rows"].max()
    figure = Figure(figsize=(style.COLUMN, 2.6))
    axes, styles, lines = figure.subplots(), style.method_styles(results), {}
    for method, own in points[points["alerts"] / 100 * scored >= _FEWEST_ALERTS].groupby("method", sort=False):
        line = axes.plot(own["recall"], own["precision"], markevery=0.2, **styles[method])[0]
        lines[results.method_title(method)] = line
    chance = points.loc[points["alerts"].idxmax(), "precision"]
    lines["Flagging at random"] = axes.axhline(chance, color=style.SLATE, linewidth=0.6, linestyle=":")
    axes.set(xlabel="Recall (%)", ylabel="Precision (%)", xlim=(0, 100), ylim=(0, None))
    style.add_legend(figure, list(lines.values()), list(lines))
    caption = (
        f"Precision against recall of the class {facts.positive} on {facts.title} ({results.labels_title(labels)}), "
        "as the threshold falls; means over replicates."
    )
    return style.Drawing(figure, caption, "scores")


def _recorded(results: Results) -> pd.DataFrame:
    """A floor gives all rows of a step one score, so it has no threshold to choose."""
    curves = results.curves
    wanted = curves["series"].str.startswith(OPERATING_PREFIX) & (curves["sweep"] == "")
    return curves[wanted & ~curves["method"].isin(results.floors)]


def _points(results: Results, selection: Selection) -> pd.DataFrame:
    """A row for each method and share, under the first stream and labelling that the selection has them for."""
    keys = ["stream", "labels", "method"]
    curves = results.select(selection)[keys].drop_duplicates().merge(_recorded(results), on=keys)
    if curves.empty:
        return curves
    curves = curves[(curves[keys[:2]] == curves.iloc[0][keys[:2]]).all(axis=1)]
    points = curves.pivot_table("value", [*keys, "x"], "series", sort=False).reset_index()
    return points.rename(columns=lambda name: name.removeprefix(OPERATING_PREFIX))


def _threshold(value: float) -> str:
    """Overconfident methods have their thresholds just below 1."""
    return f"{value:.7g}" if value > 0.99 else f"{value:.3g}"
