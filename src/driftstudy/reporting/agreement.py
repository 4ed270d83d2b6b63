"""comparison.csv: each published figure beside ours."""

import math
from typing import Any

import pandas as pd

from driftstudy.metrics.registry import DEFAULT_METRIC
from driftstudy.reporting.results import Results
from driftstudy.study.schema.outputs import Limit

_KEYS = ["table", "stream", "labels", "method", "sweep", "setting", "metric"]
COLUMNS = [*_KEYS, "published", "ours", "low", "high", "difference", "rule", "tolerance", "agreement"]


def compare(results: Results) -> pd.DataFrame:
    """`ours` averages the replicates, and `low` and `high` are their range. Blank published labels match all."""
    published = results.published["scores"]
    methods, streams = set(results.scores["method"]), {*results.streams, *results.omitted_streams}
    published = published[published["method"].isin(methods) & published["stream"].isin(streams)]
    if published.empty or not results.study.published:
        return pd.DataFrame(columns=COLUMNS)
    scores = pd.concat([results.scores.assign(sweep="", setting=""), results.sweeps])
    scores = scores.assign(rows_per_second=rows_per_second(results, scores), setting=scores["setting"].map(_canonical))
    runs = dict(list(scores.groupby(["stream", "method", "sweep", "setting"])))
    rows = []
    for cell in published.to_dict("records"):
        cell["metric"] = cell["metric"] or DEFAULT_METRIC
        found = runs.get((cell["stream"], cell["method"], cell["sweep"], _canonical(cell["setting"])), scores[:0])
        values = found[cell["metric"]][(found["labels"] == cell["labels"]) | (not cell["labels"])].dropna()
        ours = values.agg(results.study.published.average) if len(values) else math.nan
        cell |= {"ours": ours, "low": values.min(), "high": values.max(), "difference": ours - cell["published"]}
        omitted = cell["stream"] in results.omitted_streams
        rows.append(cell | {"agreement": "omitted" if omitted else _agreement(cell)})
    return pd.DataFrame(rows, columns=COLUMNS)


def rows_per_second(results: Results, scores: pd.DataFrame) -> pd.Series:
    """Over all of a stream's rows, as the learner also works on those that are not scored."""
    return scores["stream"].map(lambda name: results.streams[name].rows) / scores["seconds"].clip(lower=1e-6)


def measure_limit(results: Results, comparison: pd.DataFrame, limit: Limit) -> tuple[int, float]:
    """The number of cells that a limit covers, and its measure over them."""
    cells = results.select(limit)[["stream", "labels", "method"]].drop_duplicates()
    compared = comparison[comparison["table"].isin(limit.tables or comparison["table"])].dropna(subset="ours")
    differences = pd.concat(
        [
            compared.merge(cells)["difference"],
            compared[compared["labels"] == ""].merge(cells[["stream", "method"]].drop_duplicates())["difference"],
        ]
    )
    value = differences.abs().mean() if limit.measure == "mean_absolute_difference" else differences.mean()
    return len(differences), float(value)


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


def _canonical(setting: str) -> str:
    try:
        return repr(float(setting))
    except ValueError:
        return setting
