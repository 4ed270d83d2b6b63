"""Tables of scores, ranks, sweeps and speed, with any published figure beside ours."""

import math
from dataclasses import dataclass, replace
from statistics import fmean

import pandas as pd

from driftstudy.metrics.base import Metric
from driftstudy.metrics.registry import DEFAULT_METRIC
from driftstudy.ranking.blocks import count_of
from driftstudy.ranking.ranks import DEPENDENT_BLOCKS, NOT_TESTED
from driftstudy.reporting import agreement
from driftstudy.reporting.agreement import CELL, CHAOTIC, SPEED, canonical, rows_per_second
from driftstudy.reporting.caveats import caveats, sweep_notes
from driftstudy.reporting.group_ranks import NOT_RANKED, UNITS
from driftstudy.reporting.results import Results, in_order
from driftstudy.reporting.tables.table import Table, is_number
from driftstudy.reporting.wording import NOTHING, directed, group_name, group_title, heading, listing, number, scope
from driftstudy.study.schema.outputs import TableEntry

MISSED = "†"


@dataclass(frozen=True)
class _Score:
    """A cell. `compared` is the index of its row in comparison.csv."""

    text: str
    centre: float = math.nan
    published: float = math.nan
    compared: int | None = None


class _Grid:
    """Gathers a table's rows of scores, and sets the published ones beside them."""

    def __init__(self, results: Results, entry: TableEntry, metric: Metric) -> None:
        self._results, self._entry, self._metric = results, entry, metric
        # Only the accuracy curve's deviation over time is recorded.
        self.spread = "replicates" if entry.spread == "time" and metric.name != DEFAULT_METRIC else entry.spread
        self._cells = _published_cells(results, entry, metric)
        self._index = {
            (cell.stream, cell.labels, cell.method, cell.sweep, canonical(cell.setting)): cell.Index
            for cell in self._cells.itertuples()
        }
        self._shown: list[int] = []
        self.table = Table("", [], [], "scores", text_columns=2, grouped=True)

    def score(self, runs: pd.DataFrame | None, sweep: str = "", setting: str = "") -> _Score:
        centre, text = _cell(runs, self._metric, self.spread)
        if runs is None or math.isnan(centre) or runs["method"].iloc[0] in self._entry.stand_ins:
            return _Score(text, centre)
        stream, labels, method = runs[["stream", "labels", "method"]].iloc[0]
        index = self._index.get((stream, labels, method, sweep, canonical(setting)))
        if index is None:
            return _Score(text, centre)
        text += MISSED if self._cells.at[index, "missed"] else ""
        return _Score(text, centre, self._cells.at[index, "published"], index)

    def add(self, group: str, name: str, scores: list[_Score], mark_best: bool = False) -> None:
        row = len(self.table.rows)
        self.table.rows.append([group, name, *(score.text for score in scores)])
        for column, score in enumerate(scores, 2):
            if not math.isnan(score.published):
                self.table.published.append((row, column, self.number(score.published)))
            if score.compared is not None:
                self._shown.append(score.compared)
        if mark_best:
            self.table.best += [(row, 2 + column) for column in self._best([score.centre for score in scores])]

    def close(self, group: str, rows: list[list[_Score]], ranks: bool = False) -> None:
        """Adds the mean over streams, and perhaps the average rank."""
        centres = pd.DataFrame([[score.centre for score in row] for row in rows]).dropna(how="all")
        complete = centres.dropna(axis="columns")
        if len(centres) < 2 or complete.empty:
            return
        self.table.rules.append(len(self.table.rows))
        self.add(group, "Mean", self.means(rows))
        if ranks and complete.shape[1] > 1:
            average = complete.rank(axis=1, ascending=not self._metric.higher_is_better).mean()
            self.add(group, "Average rank", [_Score(f"{average[j]:.2f}" if j in average else NOTHING) for j in centres])

    def finished(self, caption: str, header: list[str], category: str, notes: list[str]) -> Table:
        """Misses stand beside the table that has the published one's name, or else beside any that shows them."""
        cells, names = self._cells.loc[self._shown], {entry.name for entry in self._results.study.tables or []}
        own = cells[~cells["table"].isin(names - {self._entry.name})]
        if self.table.best:
            caption += (
                f" The {'highest' if self._metric.higher_is_better else 'lowest'} of a row is bold; that is no test."
            )
        if self.table.published:
            caption += " Published figures are in brackets."
        if cells["missed"].any():
            caption += f" {MISSED} marks a miss."
        comments = agreement.score_comments(self._results, cells)
        misses = agreement.misses(self._results, own) if len(own) else []
        table = replace(self.table, caption=caption, header=header, category=category, notes=notes)
        return replace(table, comments=comments, misses=misses)

    def meaning(self) -> str:
        if self.spread == "time":
            return "mean ± standard deviation of the curve over time"
        if self.spread == "replicates":
            spread = any("±" in text for row in self.table.rows for text in row[2:])
            return "mean ± standard deviation over replicates" if spread else "mean of the replicates"
        limit = f" where it exceeds {CHAOTIC:g}" if self._metric.unit == "%" else ""
        return f"median of the replicates, with their range{limit}"

    def number(self, value: float) -> str:
        return number(value, self._metric, finer=self.spread == "range")

    def means(self, rows: list[list[_Score]]) -> list[_Score]:
        """Of each column. One over fewer rows would not be comparable, so it is not shown. A blank column stays so."""
        scored, means = [row for row in rows if any(not math.isnan(score.centre) for score in row)] or rows, []
        for column in zip(*scored, strict=True):
            ours, theirs = fmean(score.centre for score in column), fmean(score.published for score in column)
            means.append(_Score(self.number(ours) if column[0].text else "", ours, theirs))
        return means

    def _best(self, centres: list[float]) -> list[int]:
        """All that read the same as the best."""
        known = [centre for centre in centres if not math.isnan(centre)]
        if len(known) < 2:
            return []
        top = self.number(max(known) if self._metric.higher_is_better else min(known))
        return [column for column, centre in enumerate(centres) if self.number(centre) == top]


def scores_table(results: Results, entry: TableEntry) -> Table:
    chosen, metric = results.select(entry), results.metric(entry.metric)
    grid, methods = _Grid(results, entry, metric), list(chosen["method"].unique())
    cells = dict(list(chosen.groupby(["labels", "stream", "method"])))
    for labels in in_order(chosen, "labels"):
        group, rows = results.labels_title(labels), []
        for stream in in_order(chosen[chosen["labels"] == labels], "stream"):
            rows.append([grid.score(cells.get((labels, stream, method))) for method in methods])
            grid.add(group, results.stream_title(stream), rows[-1], mark_best=True)
        # A regenerated table keeps the rows of the published one.
        for stream in results.omitted(entry.narrowed(labels=[labels])) if is_number(entry.name) else []:
            grid.add(group, results.stream_title(stream), [_Score("omitted")] * len(methods))
        grid.close(group, rows, ranks=not grid.table.published)
    caption = f"{heading(metric)}{'' if entry.caption else scope(results, entry)}: {grid.meaning()}."
    if any(NOTHING in grid.table.rows[row] for row in grid.table.rules):
        caption += " Means and average ranks are of the methods that have every stream."
    header = ["Labels", "Stream", *map(results.method_title, methods)]
    return grid.finished(caption, header, "scores", caveats(results, entry, chosen, metric))


def means_table(results: Results, entry: TableEntry) -> Table:
    """A row for each value of each column in `by`."""
    chosen, metric = results.select(entry), results.metric(entry.metric)
    grid, methods = _Grid(results, entry, metric), list(chosen["method"].unique())
    cells = dict(list(chosen.groupby(["labels", "stream", "method"])))
    for by in entry.by:
        for value in in_order(chosen, by):
            places = chosen.loc[chosen[by] == value, ["labels", "stream"]].drop_duplicates().itertuples(index=False)
            rows = [[grid.score(cells.get((*place, method))) for method in methods] for place in places]
            name = group_title(results, by, group_name(by, value))
            grid.add(by.replace("_", " "), name, grid.means(rows), mark_best=True)
    caption = f"{heading(metric)}{'' if entry.caption else scope(results, entry)}: means over streams and labellings."
    header = ["Grouped by", "Group", *map(results.method_title, methods)]
    return grid.finished(caption, header, "scores", caveats(results, entry, chosen, metric))


def sweep_table(results: Results, entry: TableEntry) -> Table:
    """Settings head the columns where all rows share them, and else precede each score."""
    metric, sweeps = results.metric(entry.metric), entry.sweeps or []
    grid, chosen = _Grid(results, entry, metric), pd.concat([results.select_sweep(name, entry) for name in sweeps])
    settings = {tuple(runs["setting"].unique()) for _, runs in chosen.groupby(["sweep", "labels", "stream"])}
    shared, width = len(settings) == 1, max(map(len, settings), default=0)
    for (name, labels), block in chosen.groupby(["sweep", "labels"], sort=False):
        parameter = results.sweep(name).parameter
        group, rows = f"{parameter}, {results.labels_title(labels)}", []
        for stream, line in block.groupby("stream", sort=False):
            row = []
            for value, runs in line.groupby("setting", sort=False):
                score = grid.score(runs, name, value)
                row.append(score if shared else replace(score, text=f"{parameter} = {value}: {score.text}"))
            centres = pd.Series([score.centre for score in row])
            span = centres.max() - centres.min()
            rows.append([*row, *[_Score("")] * (width - len(row)), _Score(grid.number(span), span)])
            grid.add(group, results.stream_title(stream), rows[-1])
        # Where the settings differ by stream, only the spans have a mean.
        grid.close(group, rows if shared else [[*[_Score("")] * width, row[-1]] for row in rows])
    columns = min(settings) if shared else [f"Setting {index + 1}" for index in range(width)]
    names = listing(results.method_title(results.sweep(name).method) for name in sweeps)
    caption = (
        f"{heading(metric)} of {names} by setting{scope(results, entry)}: {grid.meaning()}. The span is the highest "
        "minus the lowest."
    )
    streams = [results.sweep(name).streams or [] for name in sweeps]
    whole = not all(streams) or "stream" in entry.where
    covered = entry if whole else entry.narrowed(stream=[stream for names in streams for stream in names])
    notes = caveats(results, covered, chosen, metric) + sweep_notes(results, sweeps)
    return grid.finished(caption, ["Swept", "Stream", *columns, "Span"], "sensitivity", notes)


def speed_table(results: Results, entry: TableEntry) -> Table:
    chosen = results.select(entry)
    streams, methods = in_order(chosen, "stream"), list(chosen["method"].unique())
    rates = rows_per_second(results, chosen).groupby([chosen["stream"], chosen["method"]]).median().dropna()
    comparison = results.read("comparison")
    theirs = comparison[comparison["metric"] == SPEED].groupby(["stream", "method"])["published"].median()
    rows, published, ratios = [], [], []
    for stream in streams:
        rows.append([results.stream_title(stream)])
        for key in ((stream, method) for method in methods):
            if key in rates and key in theirs:
                published.append((len(rows) - 1, len(rows[-1]), f"{theirs[key]:g}"))
                ratios.append(rates[key] / theirs[key])
            rows[-1].append(_three_digits(rates[key]) if key in rates else NOTHING)
    caption = "Rows per CPU second in the learner, compiling left out: the median over labellings and replicates."
    comments = []
    if ratios:
        caption += " Published figures are in brackets."
        comments = [f"Our rates are {_three_digits(min(ratios))} to {_three_digits(max(ratios))} times the published."]
    header, notes = ["Stream", *map(results.method_title, methods)], caveats(results, entry, chosen)
    return Table(caption, header, rows, "cost", notes, comments=comments, published=published)


def _three_digits(value: float) -> str:
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def _published_cells(results: Results, entry: TableEntry, metric: Metric) -> pd.DataFrame:
    """Those of the published table with this one's name, or else of any."""
    cells = agreement.compared_cells(results)
    cells = cells[cells["metric"] == metric.name]
    if (cells["table"] == entry.name).any():
        cells = cells[cells["table"] == entry.name]
    # A figure published without its labelling stands beside ours only where we ran just one.
    labellings = results.scores.groupby(["stream", "method"])["labels"].unique()
    only = {key: specs[0] for key, specs in labellings.items() if len(specs) == 1}
    labels = [cell.labels or only.get((cell.stream, cell.method), "") for cell in cells.itertuples()]
    return cells.assign(labels=labels).drop_duplicates(CELL, keep="last")


def _cell(runs: pd.DataFrame | None, metric: Metric, spread: str) -> tuple[float, str]:
    """Its centre, and its text."""
    if runs is None:
        return math.nan, NOTHING
    values = runs[metric.name].dropna()
    if values.empty:
        return math.nan, "declined" if (runs["declined"] != "").any() else NOTHING
    if spread == "range":
        centre, text = values.median(), number(values.median(), metric, finer=True)
        if values.max() - values.min() > (CHAOTIC if metric.unit == "%" else 0):
            text += f" ({number(values.min(), metric)}–{number(values.max(), metric)})"
    else:
        centre, text = values.mean(), number(values.mean(), metric)
        deviation = runs["prequential_std"].mean() if spread == "time" else values.std()
        if not pd.isna(deviation):
            text += f" ± {number(deviation, metric, like=centre)}"
    if len(values) < len(runs):
        text += f" ({len(values)} of {len(runs)} runs)"
    return centre, text


# The table of Scott-Knott ranks by group.

GROUPS = (
    "Scott-Knott sorts methods into groups by the error of all of them together. Whether two methods differ is a "
    "question for their own paired test, which the findings and verdicts use."
)
_TEXT_COLUMNS = 3


def ranks_table(results: Results, entry: TableEntry) -> Table:
    sets = results.study.ranking.sets
    chosen_set = next(candidate for candidate in sets if candidate.name == (entry.set or sets[0].name))
    metric = results.metric(entry.metric or results.leading_metric.name)
    chosen = results.select(chosen_set, ranked_only=True)
    ranks, published = (
        table[(table["set"] == chosen_set.name) & (table["metric"] == metric.name)]
        for table in (results.read("ranks"), results.published["ranks"])
    )
    printed = published.set_index(["group", "method"])["published"].to_dict()
    methods, best, differing = list(chosen["method"].unique()), [], []
    remarks: dict[str, list[str]] = {}
    rows: list[list[str]] = []
    for (by, group), block in ranks.groupby(["by", "group"], sort=False):
        ours, first = block.set_index("method")["rank"].dropna().astype(int).to_dict(), block.iloc[0]
        for column, method in enumerate(methods, start=_TEXT_COLUMNS):
            if ours.get(method) == 1 and first["test"] != NOT_TESTED:
                best.append((len(rows), column))
            if printed.get((group, method)) not in (None, ours.get(method)):
                differing.append((len(rows), column, str(printed[group, method])))
        name, blocks = group_title(results, by, group), _blocks(first, with_unit=ranks["unit"].nunique() > 1)
        rows.append([by.replace("_", " "), name, blocks, *(str(ours.get(method, NOTHING)) for method in methods)])
        remark = first["remarks"].replace(DEPENDENT_BLOCKS, "").strip()
        if remark:
            remarks[remark] = [*remarks.get(remark, []), name]
    tests = [test for test in ranks["test"].unique() if test not in (NOT_TESTED, NOT_RANKED)]
    design = "; ".join(tests) or "ordered by mean, not tested"
    where = "" if entry.caption else scope(results, chosen_set)
    caption = f"Ranks by {directed(metric)}{where}: {design}. Rank 1 is best and bold."
    if printed:
        caption += " A published rank that differs follows in brackets."
    notes = [GROUPS, *(text for unit, text in UNITS.items() if unit in set(ranks["unit"]))]
    notes += [
        f"{results.method_title(row.method)} has no score in {row.missing:g} of {count_of(int(row.blocks), row.unit)}."
        for row in ranks[(ranks["by"] == "all") & (ranks["missing"] > 0)].itertuples()
    ]
    notes += [text if len(names) == len(rows) else f"In {listing(names)}: {text}" for text, names in remarks.items()]
    header = ["Grouped by", "Group", "Blocks", *map(results.method_title, methods)]
    notes += caveats(results, chosen_set, chosen, metric)
    trivial = not printed and bool((ranks["rank"].dropna() == 1).all())
    return Table(
        caption, header, rows, "ranks", notes, best, _TEXT_COLUMNS, grouped=True, published=differing, trivial=trivial
    )


def _blocks(ranked: pd.Series, with_unit: bool) -> str:
    if ranked["test"] == NOT_RANKED:
        return NOT_RANKED
    count = count_of(int(ranked["blocks"]), ranked["unit"]) if with_unit else f"{ranked['blocks']:,.0f}"
    return f"{count}, {NOT_TESTED}" if ranked["test"] == NOT_TESTED else count
