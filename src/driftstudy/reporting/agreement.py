"""How a study compares with the published figures: comparison.csv, the limits, the sentences, and the misses."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from driftstudy.metrics.registry import DEFAULT_METRIC
from driftstudy.ranking.blocks import count_of
from driftstudy.reporting.results import Results, matching
from driftstudy.reporting.wording import listing, number
from driftstudy.study.schema.outputs import FigureEntry, Limit, Selection

CELL = ["stream", "labels", "method", "sweep", "setting", "metric"]
COLUMNS = ["table", *CELL, "published", "ours", "low", "high", "difference", "rule", "tolerance", "agreement"]
SPEED = "rows_per_second"
NO_REASON = "No reason is known."
CHAOTIC = 1.0  # Percentage points. A wider range over replicates is shown, and a cell with no pass mark missed.
FAR = 2.0  # A cell that passes from further off than this is pointed out.
Miss = tuple[str, str]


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


def compared_cells(results: Results) -> pd.DataFrame:
    """The scores that both studies have. `missed` also marks a cell without a pass mark in a table that has some."""
    if compared_cells not in results.memo:
        cells = results.read("comparison")
        marked = cells["table"].isin(cells.dropna(subset="tolerance")["table"])
        unmarked_miss = marked & cells["tolerance"].isna() & (cells["difference"].abs() > CHAOTIC)
        cells = cells.assign(missed=unmarked_miss | (cells["agreement"] == "miss"))
        results.memo[compared_cells] = cells[cells["metric"] != SPEED].dropna(subset="ours")
    return pd.DataFrame(results.memo[compared_cells])


def measured_limits(results: Results) -> list[Measured]:
    if measured_limits not in results.memo:
        results.memo[measured_limits] = measure_limits(results, compared_cells(results))
    return list(results.memo[measured_limits])


def overview(results: Results) -> list[str]:
    """One paragraph on all that was compared, or none."""
    if not results.study.published:
        return []
    cells, sentences = own_cells(results, compared_cells(results)).drop_duplicates(CELL), []
    if len(cells):
        gaps = cells["difference"].abs()
        sentences.append(
            f"Of the {count_of(len(cells), 'published score')} that we ran, {(gaps <= FAR).mean():.0%} are within "
            f"{FAR:g} points of ours, and the largest difference is {gaps.max():.1f}."
        )
        kinds = dict(list(cells.groupby(labelling_kinds(cells), sort=False)))
        if len(kinds) > 1:
            means = (f"{part['difference'].abs().mean():.1f} under {kind} labels" for kind, part in kinds.items())
            sentences.append(f"The mean absolute difference is {listing(means)}.")
        sentences += _pass_marks(cells) + _limits(results)
    pairs = rank_pairs(published_ranks(results))
    if len(pairs):
        sentences.append(f"The rank tables order or tie {pairs.mean():.0%} of pairs of methods as published.")
    return [" ".join([*sentences, *severity_comments(results)])] if sentences or severity_comments(results) else []


def labelling_kinds(cells: pd.DataFrame) -> pd.Series:
    """Such as `uniform`. They are all blank if any figure was published without its labelling."""
    kinds = cells["labels"].str.split(r"[:+]", regex=True).str[0]
    return kinds if (kinds != "").all() else pd.Series("", index=cells.index)


def score_comments(results: Results, cells: pd.DataFrame) -> list[str]:
    """How one table's cells compare."""
    if cells.empty:
        return []
    gaps = cells["difference"].abs()
    worst = cells.loc[gaps.idxmax()]
    several = cells["method"].nunique() > 1
    who = f"{results.method_title(worst['method'])} on " if several else ""
    sentences = [
        f"Over {count_of(len(cells), 'cell')}, ours differ from the published by {gaps.mean():.1f} on average, and at "
        f"most by {gaps.max():.1f} ({who}{_place(results, worst)})."
    ]
    if several:
        sentences += _leaders(results, cells)
    return sentences + _pass_marks(own_cells(results, cells))


def misses(results: Results, cells: pd.DataFrame) -> list[Miss]:
    """Those among the cells, and the missed limits that cover any of them, gathered by reason."""
    found = defaultdict(list)
    for measured in measured_limits(results):
        if measured.missed and measured.cells.index.isin(cells.index).any():
            found[_reason(results, measured.cells)].append(_missed_limit(measured))
    missed, several = own_cells(results, cells[cells["missed"]]), cells["method"].nunique() > 1
    for index, cell in missed.iterrows():
        who = f"{results.method_title(cell['method'])} on " if several else ""
        text = f"{who}{_place(results, cell)} ({cell['ours']:.1f} against {cell['published']:.1f})"
        found[_reason(results, missed.loc[[index]])].append(text)
    return [(f"{'; '.join(texts)}.", reason) for reason, texts in found.items()]


def published_ranks(results: Results) -> pd.DataFrame:
    """Our rank beside each published one."""
    published = results.published["ranks"]
    return published.merge(results.read("ranks").dropna(subset="rank")) if len(published) else published


def rank_pairs(ranks: pd.DataFrame) -> pd.Series:
    """For each pair of methods in each row, whether they are ordered or tied alike."""
    if ranks.empty:
        return pd.Series(dtype=bool)
    pairs = ranks.merge(ranks, on=["set", "metric", "group"]).query("method_x < method_y")
    return np.sign(pairs["rank_x"] - pairs["rank_y"]) == np.sign(pairs["published_x"] - pairs["published_y"])


def rank_comments(results: Results, chosen_set: str, metric: str) -> list[str]:
    ranks = published_ranks(results)
    ranks = ranks[(ranks["set"] == chosen_set) & (ranks["metric"] == metric)]
    if ranks.empty:
        return []
    same = (ranks["rank"] == ranks["published"]).groupby(ranks["group"]).all()
    sentences = [
        f"Ours match the published in {same.sum()} of {count_of(len(same), 'row')}, and order or tie "
        f"{rank_pairs(ranks).mean():.0%} of pairs of methods alike."
    ]
    overall = ranks[ranks["group"] == "all"]
    if len(overall):
        ours, theirs = (_first(results, overall, column) for column in ("rank", "published"))
        if ours == theirs:
            sentences.append(f"Over all streams, rank 1 goes to {ours} in both.")
        else:
            sentences.append(f"Over all streams, rank 1 goes to {ours} here, and to {theirs} in the paper.")
    return sentences


def severity_comments(results: Results) -> list[str]:
    published = results.published["severity"]
    both = results.read("severity").merge(published) if len(published) else published
    if both.empty:
        return []
    gap = (both["percent"] - both["published"]).abs().max()
    return [f"The {len(both)} published drift severities are all within {np.ceil(100 * gap) / 100:.2f} of ours."]


def figure_comments(results: Results, entry: FigureEntry) -> list[str]:
    """A published curve cannot be read, so a figure is compared through the published means of its runs."""
    if not results.study.published or not entry.stream:
        return []
    if entry.kind == "sweep":
        return list(_best_settings(results, entry))
    if entry.kind not in ("curves", "steps"):
        return []
    cells = own_cells(results, compared_cells(results))
    cells = chosen_cells(results, cells[cells["sweep"].isin(entry.sweeps or [""])], entry, None)
    # Of two tables that print one cell, the later has every method.
    cells = cells.drop_duplicates(CELL, keep="last")
    if cells.empty:
        return []
    if entry.sweeps:
        return list(_spans(results, cells))
    gap = cells["difference"].abs().mean()
    return [f"The curves' means differ from the published by {gap:.1f} on average.", *_leaders(results, cells)]


def _pass_marks(cells: pd.DataFrame) -> list[str]:
    marked = cells.dropna(subset="tolerance")
    if marked.empty:
        return []
    passed = marked[marked["agreement"] == "agrees"]
    far, unmarked = (passed["difference"].abs() > FAR).sum(), cells[cells["tolerance"].isna()]
    sentence = f"Of {count_of(len(marked), 'cell')} with a pass mark, we meet {len(passed)}"
    sentences = [f"{sentence}, though in {far} of them we are over {FAR:g} points off." if far else f"{sentence}."]
    if len(unmarked):
        missed = unmarked["missed"].sum()
        sentences.append(
            f"Of {count_of(len(unmarked), 'cell')} with no pass mark, we miss {missed} by over {CHAOTIC:g}."
        )
    return sentences


def _limits(results: Results) -> list[str]:
    """Those on other readings of the methods are counted apart."""
    run = [limit for limit in measured_limits(results) if len(limit.cells)]
    own = [limit for limit in run if len(own_cells(results, limit.cells))]
    others = [limit for limit in run if own_cells(results, limit.cells).empty]
    sentences = []
    if own:
        missing = listing(results.method_title(m) for limit in own if limit.missed for m in limit.cells["method"])
        met = f"We meet {sum(not limit.missed for limit in own)} of our {count_of(len(own), 'limit')} on such means"
        sentences.append(f"{met}; the misses are for {missing}." if missing else f"{met}.")
    if others:
        met = f"{sum(not limit.missed for limit in others)} of {len(others)}"
        sentences.append(f"Other readings of the methods meet {met}.")
    return sentences


def _leaders(results: Results, cells: pd.DataFrame) -> list[str]:
    """Who has the best mean in each study, if every method has the same cells."""
    if cells.groupby("method").size().nunique() > 1 or cells["metric"].nunique() > 1 or cells["method"].nunique() < 2:
        return []
    means = cells.groupby("method")[["ours", "published"]].mean()
    best = means.idxmax() if results.metric(cells["metric"].iloc[0]).higher_is_better else means.idxmin()
    ours, theirs = (results.method_title(best[column]) for column in ("ours", "published"))
    if ours == theirs:
        return [f"{ours} has the best mean in both."]
    return [f"{ours} has the best mean here, and {theirs} in the paper."]


def _first(results: Results, ranks: pd.DataFrame, column: str) -> str:
    first = ranks[ranks[column] == 1]["method"]
    return "every method" if len(first) == len(ranks) else listing(map(results.method_title, first), len(first))


def _best_settings(results: Results, entry: FigureEntry) -> Iterator[str]:
    metric = results.metric(entry.metric)
    for name in entry.sweeps or []:
        runs = matching(results.sweeps[results.sweeps["sweep"] == name], entry.filters())
        means = runs.groupby("setting")[metric.name].mean().dropna()
        if len(means):
            best = means.idxmax() if metric.higher_is_better else means.idxmin()
            span = number(means.max() - means.min(), metric)
            yield f"Our score is best at {results.sweep(name).parameter} = {best}, and varies by {span}."


def _spans(results: Results, cells: pd.DataFrame) -> Iterator[str]:
    for name, own in cells.groupby("sweep", sort=False):
        ours, theirs = (own[column].max() - own[column].min() for column in ("ours", "published"))
        sweep = results.sweep(name)
        yield (
            f"Over {sweep.parameter}, the score of {results.method_title(sweep.method)} varies by {ours:.1f} here, and "
            f"by {theirs:.1f} in the paper."
        )


def _place(results: Results, cell: pd.Series) -> str:
    place = results.stream_title(cell["stream"])
    if cell["sweep"]:
        place += f" at {results.sweep(cell['sweep']).parameter} = {cell['setting']}"
    if cell["labels"] and len(results.study.labels) > 1:
        place += f", {results.labels_title(cell['labels'])}"
    return place


def _missed_limit(measured: Measured) -> str:
    limit = measured.limit
    return f"{limit.title} ({measured.value:.2f} off, against a limit of {limit.limit:g})"


def _reason(results: Results, cells: pd.DataFrame) -> str:
    """The first that the study gives for all of these cells."""
    for entry in results.study.published.reasons if results.study.published else []:
        covered = chosen_cells(results, cells, entry, entry.tables)
        if entry.settings:
            covered = covered[covered["setting"].isin(entry.settings)]
        if len(covered) == len(cells):
            return entry.reason
    return NO_REASON
