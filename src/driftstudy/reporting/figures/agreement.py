"""Our scores against the published ones."""

import pandas as pd
from matplotlib.figure import Figure

from driftstudy.reporting.agreement import CELL, chosen_cells, compared_cells, labelling_kinds, own_cells
from driftstudy.reporting.figures.style import PAGE, SLATE, Drawing, NothingToDrawError, method_styles, wrapped
from driftstudy.reporting.results import Results
from driftstudy.reporting.tables.table import is_number
from driftstudy.reporting.wording import capitalised, heading
from driftstudy.study.schema.outputs import FigureEntry

MOST_PANELS = 4
LEGEND_WIDTH = 1.3  # Inches.
TALLEST_PANEL = 2.3
MANY_CELLS = 200  # More get smaller marks.


def agreement(results: Results, entry: FigureEntry) -> Drawing:
    """A point for each cell of the entry's metric, or else of the unit that most published figures have."""
    cells = chosen_cells(results, compared_cells(results), entry, None).drop_duplicates(CELL)
    cells = cells if entry.methods else own_cells(results, cells)
    if cells.empty:
        raise NothingToDrawError("no score has a published figure")
    metric = results.metric(entry.metric or cells["metric"].mode()[0])
    alike = [name for name in cells["metric"].unique() if results.metric(name).unit == metric.unit == "%"]
    cells = cells[cells["metric"].isin([metric.name] if entry.metric or not alike else alike)]
    panels = dict(list(cells.groupby(_panel_titles(cells), sort=False)))
    side = min((PAGE - LEGEND_WIDTH) / len(panels), TALLEST_PANEL)
    figure, styles, handles = Figure(figsize=(PAGE, side + 0.3)), method_styles(results), {}
    panes = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    low, high = cells[["published", "ours"]].min().min(), cells[["published", "ours"]].max().max()
    margin = 0.05 * (high - low) or 1
    for axes, (title, shown) in zip(panes, panels.items(), strict=True):
        axes.plot([low - margin, high + margin], [low - margin, high + margin], color=SLATE, linewidth=0.6)
        for method, own in shown.groupby("method", sort=False):
            style = styles[method] | {"linestyle": "", "markeredgewidth": 0, "alpha": 0.75}
            size = 2.6 if len(cells) > MANY_CELLS else 4
            handles[method] = axes.plot(own["published"], own["ours"], markersize=size, **style)[0]
        axes.set(title=title, xlabel="Published", aspect="equal", xmargin=0, ymargin=0)
    panes[0].set_ylabel("Ours")
    titles = [wrapped(results.method_title(method), LEGEND_WIDTH, 7) for method in handles]
    figure.legend(list(handles.values()), titles, loc="outside right center", markerscale=1.5)
    subject = heading(metric) if cells["metric"].nunique() == 1 else "Scores (%)"
    return Drawing(figure, f"{subject}: each published cell against ours. On the line, they are equal.", "comparison")


def _panel_titles(cells: pd.DataFrame) -> pd.Series:
    """By the kind of labelling, or else by published table."""
    kinds = labelling_kinds(cells)
    if 1 < kinds.nunique() <= MOST_PANELS:
        return kinds.map(lambda kind: f"{capitalised(kind)} labels")
    if cells["table"].nunique() <= MOST_PANELS:
        return cells["table"].map(lambda table: f"Table {table}" if is_number(table) else table)
    return pd.Series("", index=cells.index)
