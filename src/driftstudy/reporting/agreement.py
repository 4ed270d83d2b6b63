"""comparison.csv: each published figure beside ours, and whether the study's limits on their differences are met."""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd

from driftstudy.metrics.registry import DEFAULT_METRIC
from driftstudy.reporting.results import Results
from driftstudy.study.schema.outputs import Limit, Selection

CELL = ["stream", "labels", "method", "sweep", "setting", "metric"]
COLUMNS = ["table", *CELL, "published", "ours", "low", "high", "difference", "rule", "tolerance", "agreement"]
SPEED = "rows_per_second"


@dataclass(frozen=True)
class Measured:
    """A limit, the compared cells that it covers, and its measure over them."""

    limit: Limit
    cells: pd.DataFrame
    value: float

    @property
    def missed(self) -> bool:
        return abs(self.value) > self.limit.limit

    @property
    def outcome(self) -> str:
        if self.cells.empty:
            return "not run"
        return "missed" if self.missed else "met"


def compare(results: Results) -> pd.DataFrame:
    """`ours` averages the replicates, and `low` and `high` are their range. Blank published labels match all."""
    published, keys = results.published["scores"], results.study.published
    if published.empty or not keys:
        return pd.DataFrame(columns=COLUMNS)
    scores = pd.concat([results.scores.assign(sweep="", setting=""), results.sweeps])
    scores = scores.assign(rows_per_second=rows_per_second(results, scores), setting=scores["setting"].map(canonical))
    runs = dict(list(scores.groupby(["stream", "method", "sweep", "setting"])))
    cells = [published[published["stream"].isin([*results.streams, *results.omitted_streams])]]
    for reading, method in keys.readings.items():
        ran = cells[0]["stream"].isin(scores.loc[scores["method"] == reading, "stream"])
        cells.append(cells[0][ran & (cells[0]["method"] == method) & (cells[0]["sweep"] == "")].assign(method=reading))
    published, rows = pd.concat(cells), []
    for cell in published[published["method"].isin(results.scores["method"])].to_dict("records"):
        cell["metric"] = cell["metric"] or DEFAULT_METRIC
        found = runs.get((cell["stream"], cell["method"], cell["sweep"], canonical(cell["setting"])), scores[:0])
        values = found[cell["metric"]]
        values = (values[found["labels"] == cell["labels"]] if cell["labels"] else values).dropna()
        ours = values.agg(keys.average) if len(values) else math.nan
        cell |= {"ours": ours, "low": values.min(), "high": values.max(), "difference": ours - cell["published"]}
        omitted = cell["stream"] in results.omitted_streams
        rows.append(cell | {"agreement": "omitted" if omitted else _agreement(cell)})
    return pd.DataFrame(rows, columns=COLUMNS)


def rows_per_second(results: Results, scores: pd.DataFrame) -> pd.Series:
    """Over all of a stream's rows, as the learner also works on those that are not scored."""
    return scores["stream"].map(lambda name: results.streams[name].rows) / scores["seconds"].clip(lower=1e-6)


def measure_limits(results: Results, comparison: pd.DataFrame) -> list[Measured]:
    measured = []
    for limit in results.study.published.limits if results.study.published else []:
        cells = comparison if limit.methods else own_cells(results, comparison)
        cells = chosen_cells(results, cells.dropna(subset="ours"), limit, limit.tables)
        differences = cells["difference"].abs() if limit.measure == "mean_absolute_difference" else cells["difference"]
        measured.append(Measured(limit, cells, float(differences.mean())))
    return measured


def chosen_cells(results: Results, cells: pd.DataFrame, selection: Selection, tables: list[str] | None) -> pd.DataFrame:
    """Those of the published `tables` whose runs the selection takes."""
    runs = results.select(selection)[["stream", "labels", "method"]]
    taken = {*runs.itertuples(index=False, name=None), *runs.assign(labels="").itertuples(index=False, name=None)}
    keys = cells[["stream", "labels", "method"]].itertuples(index=False, name=None)
    cells = cells.loc[[key in taken for key in keys]]
    return cells[cells["table"].isin(tables)] if tables else cells


def own_cells(results: Results, cells: pd.DataFrame) -> pd.DataFrame:
    """Without those of other readings of a method."""
    return cells[~cells["method"].isin(list(results.study.published.readings if results.study.published else []))]


def canonical(setting: str) -> str:
    """The same text for 1 and 1.0."""
    try:
        return repr(float(setting))
    except ValueError:
        return setting


def _agreement(cell: dict[str, Any]) -> str:
    tolerance = cell["tolerance"]
    if math.isnan(cell["ours"]):
        return "not run"
    if math.isnan(tolerance):
        return "no pass mark"
    if cell["rule"] == "below":
        agrees = cell["ours"] < tolerance
    elif cell["rule"] == "range":
        agrees = cell["low"] - tolerance <= cell["published"] <= cell["high"] + tolerance
    else:
        agrees = abs(cell["difference"]) <= tolerance
    return "agrees" if agrees else "miss"
