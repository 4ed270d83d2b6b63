"""Tables of scores, sweeps and speed."""

import math

import pandas as pd

from driftstudy.metrics.base import Metric
from driftstudy.metrics.registry import DEFAULT_METRIC
from driftstudy.reporting.agreement import rows_per_second
from driftstudy.reporting.caveats import caveats, sweep_notes
from driftstudy.reporting.results import Results, in_order
from driftstudy.reporting.tables.table import Table
from driftstudy.reporting.wording import NOTHING, heading, number, scope
from driftstudy.study.schema.outputs import TableEntry

CHAOTIC = 1.0  # A range over replicates of more percentage points than this is shown.


def scores_table(results: Results, entry: TableEntry) -> Table:
    chosen, metric = results.select(entry), results.metric(entry.metric)
    spread, methods = _spread(entry, metric), list(chosen["method"].unique())
    cells = dict(list(chosen.groupby(["labels", "stream", "method"])))
    rows: list[list[str]] = []
    best, rules = [], []
    for labels in in_order(chosen, "labels"):
        group, centres = results.labels_title(labels), []
        for stream in in_order(chosen[chosen["labels"] == labels], "stream"):
            values = [_cell(cells.get((labels, stream, method)), metric, spread) for method in methods]
            centres.append([centre for centre, _ in values])
            best += [(len(rows), 2 + j) for j in _best(centres[-1], metric, spread)]
            rows.append([group, results.stream_title(stream), *(text for _, text in values)])
        omitted = results.omitted(entry.narrowed(labels=[labels]))
        rows += [[group, results.stream_title(name), *["omitted"] * len(methods)] for name in omitted]
        if closing := _closing_rows(pd.DataFrame(centres), metric):
            rules.append(len(rows))
            rows += [[group, *row] for row in closing]
    caption = f"{heading(metric)}{scope(results, entry)}: {_meaning(spread, metric)}. "
    caption += (
        f"The {'highest' if metric.higher_is_better else 'lowest'} of each row is best and bold; that is no test."
    )
    caption += " Means and average ranks are of the methods that have every stream." * bool(rules)
    header, notes = ["Labels", "Stream", *map(results.method_title, methods)], caveats(results, entry, chosen, metric)
    return Table(caption, header, rows, "scores", notes, best, text_columns=2, grouped=True, rules=rules)


def sweep_table(results: Results, entry: TableEntry) -> Table:
    """Settings head the columns where all rows share them, and else precede each score."""
    metric, sweeps = results.metric(entry.metric), entry.sweeps or []
    spread, chosen = _spread(entry, metric), pd.concat([results.select_sweep(name, entry) for name in sweeps])
    lines = {
        key: {setting: _cell(runs, metric, spread)[1] for setting, runs in block.groupby("setting", sort=False)}
        for key, block in chosen.groupby(["sweep", "labels", "stream"], sort=False)
    }
    settings = {tuple(line) for line in lines.values()}
    shared, width = len(settings) == 1, max(map(len, settings), default=0)
    rows = []
    for name, labels, stream in sorted(lines, key=lambda key: (sweeps.index(key[0]), key[1])):
        cells = [text if shared else f"{setting}: {text}" for setting, text in lines[name, labels, stream].items()]
        swept = f"{results.sweep(name).parameter}, {results.labels_title(labels)}"
        rows.append([swept, results.stream_title(stream), *cells, *[""] * (width - len(cells))])
    header = ["Swept", "Stream", *(min(settings) if shared else (f"Setting {i + 1}" for i in range(width)))]
    names = " and ".join(dict.fromkeys(results.method_title(results.sweep(name).method) for name in sweeps))
    caption = f"{heading(metric)} of {names} by setting{scope(results, entry)}: {_meaning(spread, metric)}."
    streams = [results.sweep(name).streams or [] for name in sweeps]
    whole = not all(streams) or "stream" in entry.where
    covered = entry if whole else entry.narrowed(stream=[stream for names in streams for stream in names])
    notes = caveats(results, covered, chosen, metric) + sweep_notes(results, sweeps)
    return Table(caption, header, rows, "sensitivity", notes, text_columns=2, grouped=True)


def speed_table(results: Results, entry: TableEntry) -> Table:
    chosen = results.select(entry)
    methods = list(chosen["method"].unique())
    rates = rows_per_second(results, chosen).groupby([chosen["stream"], chosen["method"]]).median().dropna()
    comparison = results.read("comparison")
    published = comparison[comparison["metric"] == "rows_per_second"].set_index(["stream", "method"])["published"]

    def cell(key: tuple[str, str]) -> str:
        ours = f"{float(f'{rates[key]:.3g}'):,.0f}" if key in rates else NOTHING
        return f"{ours} (published: {published[key]:g})" if key in published else ours

    rows = [[results.stream_title(s), *(cell((s, m)) for m in methods)] for s in in_order(chosen, "stream")]
    caption = "Rows per CPU second in the learner, compiling left out: the median over labellings and replicates."
    header = ["Stream", *map(results.method_title, methods)]
    return Table(caption, header, rows, "cost", caveats(results, entry, chosen))


def _spread(entry: TableEntry, metric: Metric) -> str:
    """Only the accuracy curve's deviation over time is recorded."""
    return "replicates" if entry.spread == "time" and metric.name != DEFAULT_METRIC else entry.spread


def _meaning(spread: str, metric: Metric) -> str:
    return {
        "time": "mean ± standard deviation of the curve over time, both averaged over replicates",
        "replicates": "mean ± standard deviation over replicates",
        "range": "median of the replicates, with their range" + f" where it exceeds {CHAOTIC:g}" * (metric.unit == "%"),
    }[spread]


def _cell(runs: pd.DataFrame | None, metric: Metric, spread: str) -> tuple[float, str]:
    """Its centre, and its text."""
    if runs is None or (values := runs[metric.name].dropna()).empty:
        return math.nan, "declined" if runs is not None and (runs["declined"] != "").any() else NOTHING
    partial = f" ({len(values)} of {len(runs)} runs)" if len(values) < len(runs) else ""
    if spread == "range":
        wide = values.max() - values.min() > CHAOTIC * (metric.unit == "%")
        extent = f" ({number(values.min(), metric)}–{number(values.max(), metric)})" * bool(wide)
        return values.median(), number(values.median(), metric, finer=True) + extent + partial
    deviation = runs["prequential_std"].mean() if spread == "time" else values.std()
    plus_minus = "" if pd.isna(deviation) else f" ± {number(deviation, metric, like=values.mean())}"
    return values.mean(), number(values.mean(), metric) + plus_minus + partial


def _best(centres: list[float], metric: Metric, spread: str) -> list[int]:
    """All that read the same as the best."""
    known = [centre for centre in centres if not math.isnan(centre)]
    if len(known) < 2:
        return []
    top = number(max(known) if metric.higher_is_better else min(known), metric, finer=spread == "range")
    return [j for j, centre in enumerate(centres) if number(centre, metric, finer=spread == "range") == top]


def _closing_rows(centres: pd.DataFrame, metric: Metric) -> list[list[str]]:
    """A mean over fewer streams would not be comparable, so it is not shown."""
    scored = centres.dropna(how="all")
    complete = scored.dropna(axis="columns")
    if len(scored) < 2 or complete.empty:
        return []
    means = complete.mean().reindex(centres.columns)
    ranks = complete.rank(axis=1, ascending=not metric.higher_is_better).mean()
    rank_row = ["Average rank", *(f"{ranks[j]:.2f}" if j in ranks else NOTHING for j in centres.columns)]
    return [["Mean", *(number(mean, metric) for mean in means)], *[rank_row] * (complete.shape[1] > 1)]
