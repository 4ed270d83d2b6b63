"""Anyone's table of results: which columns hold the streams, methods and scores, and which way is better."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from driftstudy.base.errors import UserError, unknown
from driftstudy.metrics.registry import METRICS
from driftstudy.ranking.blocks import Blocks

ONLY_SEEDS = "On one stream the replicates are the evidence. That speaks only of seeds, not of other data."

_REPEATS = ("replicate", "seed", "run", "repeat", "repetition", "rep", "trial", "fold", "split", "random_state")
_USUAL_NAMES = {
    "stream": ("stream", "dataset", "data set", "data_set", "dataset_name", "data", "task", "problem", "benchmark"),
    "method": ("method", "model", "algorithm", "classifier", "learner", "estimator", "model_name", "classifier_name"),
    "labels": ("labels",),
    "replicate": _REPEATS,
}
_USUAL_METRICS = ("prequential_accuracy", "accuracy")
_PROGRESS = re.compile(r"(time_?)?steps?|epochs?|iter(ation)?s?|t|(n_|.* )?(instances|samples|rows)(_seen)?", re.I)
_UNNAMED = re.compile(r"\s*|(Unnamed: )?0|index")  # As pandas and our reader name a first column that has no heading.
_SPREAD = r"\s*%?\s*(\([^()]*\)|(±|\+/?-|\$?\\pm).*)\s*$"
_LOWER = re.compile(
    r"err(or)?s?|(log)?loss(es)?|r?ms(l)?e|s?mape|mae|nll|ece|brier|(cross)?entropy|perplexity|regret|costs?|mistakes"
    r"|misclassifi\w+|fpr|fnr|ranks?|drop|(run|cpu|wall|fit|train)?times?|sec(ond)?s?|ms|minutes|hours|duration"
    r"|elapsed|latency|delay|memory|ram|[kmg]b|bytes"
)
_HIGHER = re.compile(r"acc(uracy)?|auc|auroc|auprc|f1|precision|recall|kappa|mcc|r2|throughput|speed")


@dataclass(frozen=True)
class TidyScores:
    """`rows` has the columns `stream`, `method` and `score`, and perhaps `labels` and `replicate`."""

    rows: pd.DataFrame
    metric: str
    lower_is_better: bool
    remarks: tuple[str, ...]


@dataclass(frozen=True)
class ScoreColumns:
    """`keys` maps our name of each identifying column to the table's. Without `method`, each of `scores` is one."""

    keys: dict[str, str]
    scores: list[str]
    metric: str

    @property
    def wide(self) -> bool:
        return "method" not in self.keys


def tidy_scores(
    table: pd.DataFrame,
    metric: str | None = None,
    lower_is_better: bool | None = None,
    stream_column: str | None = None,
    method_column: str | None = None,
    last: str | None = None,
) -> TidyScores:
    """The arguments are those of `rank`."""
    named_index = any(name is not None and name not in table for name in table.index.names)
    table = table.reset_index(drop=not named_index and not pd.api.types.is_string_dtype(table.index))
    columns = find_columns(list(table.columns), metric, stream_column, method_column, last)
    if last is not None:
        table = _last_rows(table, columns, _required("column", last, list(table.columns)))
    _refuse_mixed_rows(table, columns)
    keys = pd.DataFrame({ours: table[theirs] for ours, theirs in columns.keys.items()})
    if columns.wide:
        parts = [keys.assign(method=name, score=_numbers(table[name], columns)) for name in columns.scores]
        rows = pd.concat(parts, ignore_index=True)
    else:
        rows = keys.assign(score=_numbers(table[columns.scores[0]], columns))
    if rows["score"].isna().all():
        raise UserError(f"There is no {columns.metric} score to rank.")
    lower = usual_direction(columns.metric) if lower_is_better is None else lower_is_better
    assumed = f"The name {columns.metric!r} does not tell its direction, so higher was taken as better."
    return TidyScores(rows, columns.metric, bool(lower), (assumed,) if lower is None else ())


def find_columns(
    names: Sequence[str],
    metric: str | None = None,
    stream_column: str | None = None,
    method_column: str | None = None,
    last: str | None = None,
) -> ScoreColumns:
    """Names match in any letter case. A table with no column of methods has a column per method."""
    chosen = {"stream": stream_column, "method": method_column}
    keys = {key: _required(f"{key} column", name, names) for key, name in chosen.items() if name is not None}
    for key, usual in _USUAL_NAMES.items():
        found = _first(usual, [name for name in names if name not in keys.values() and name != metric])
        if key not in keys and found is not None:
            keys[key] = found
    if "stream" not in keys and "method" not in keys and names and _UNNAMED.fullmatch(str(names[0])):
        keys["stream"] = names[0]
    if "stream" not in keys:
        raise UserError(f"{unknown('column', 'stream', names)} Say which names the streams (--stream-column).")
    rest = [name for name in names if name not in (*keys.values(), last) and not _UNNAMED.fullmatch(str(name))]
    measures = [name for name in rest if not _PROGRESS.fullmatch(str(name)) and _first(_REPEATS, [name]) is None]
    if "method" not in keys:
        if len(measures) < 2 or _first([metric] if metric else _USUAL_METRICS, rest) is not None:
            raise UserError(f"{unknown('column', 'method', names)} Say which names the methods (--method-column).")
        return ScoreColumns(keys, measures, metric or "score")
    column = _first(_USUAL_METRICS, rest) if metric is None else _required("metric column", metric, rest)
    if column is None and len(measures) != 1:
        raise UserError(f"Say which column to rank by (--metric). The others are: {', '.join(map(str, rest))}.")
    column = measures[0] if column is None else column
    return ScoreColumns(keys, [column], str(column))


def usual_direction(metric: str) -> bool | None:
    """Whether lower is better, or None for a name that does not tell.

    In `accuracy_loss` the last word decides, and in `time_per_row` the first.

    >>> usual_direction("accuracy_loss"), usual_direction("neg_log_loss"), usual_direction("quality")
    (True, False, None)
    """
    if metric in METRICS:
        return not METRICS[metric].higher_is_better
    words = " ".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", metric).lower()))
    subject = re.split(r" (?:per|over|at|by|after|with|under) ", words)[0].split()
    if "neg" in subject:  # scikit-learn negates its losses.
        return False
    telling = [bool(_LOWER.fullmatch(word)) for word in subject if _LOWER.fullmatch(word) or _HIGHER.fullmatch(word)]
    return telling[-1] if telling else None


def varied_replicates(rows: pd.DataFrame) -> Blocks | None:
    """One stream's replicates as blocks, unless there are none, or they are copies and so add nothing."""
    if "replicate" not in rows:
        return None
    replicates = Blocks.of(rows, "score", "replicate")
    varied = (replicates.cells.groupby(level="labels", dropna=False).nunique() > 1).any(axis=None)
    return replicates if varied else None


def check_alpha(alpha: float) -> None:
    if not 0 < alpha < 1:
        raise UserError(f"alpha must lie between 0 and 1, such as 0.05, not {alpha}.")


def without_spread(cells: pd.Series) -> pd.Series:
    """A mean that is written with its spread counts as that mean.

    >>> without_spread(pd.Series(["81.1(0.4)", "79.0 ± 1.2", "75"])).tolist()
    ['81.1', '79.0', '75']
    """
    return cells if pd.api.types.is_numeric_dtype(cells) else cells.replace(_SPREAD, "", regex=True)


def _numbers(cells: pd.Series, columns: ScoreColumns) -> pd.Series:
    try:
        return pd.to_numeric(without_spread(cells)).astype(float)
    except (ValueError, TypeError):
        remedy = " If it names the methods, give it as the method column (--method-column)." if columns.wide else ""
        raise UserError(f"The column {cells.name!r} does not hold numbers.{remedy}") from None


def _runs(table: pd.DataFrame, columns: ScoreColumns) -> pd.Series:
    """A number for each run, which the keys and any further columns of repeats, such as folds, tell apart."""
    repeats = [name for name in table if _first(_REPEATS, [name]) is not None]
    return table.groupby(list(dict.fromkeys([*columns.keys.values(), *repeats])), dropna=False).ngroup()


def _last_rows(table: pd.DataFrame, columns: ScoreColumns, last: str) -> pd.DataFrame:
    progress = pd.to_numeric(table[last], errors="coerce")
    if progress.isna().any():
        raise UserError(f"The column {last!r} must hold a number in every row, to tell which row of a run is the last.")
    return table[progress == progress.groupby(_runs(table, columns)).transform("max")]


def _refuse_mixed_rows(table: pd.DataFrame, columns: ScoreColumns) -> None:
    """Rows with the same keys are averaged as repeats. That would be wrong for a run's steps or a method's settings.

    A column of steps or settings differs among such rows, and unlike a further score it takes its values again and
    again.
    """
    runs = _runs(table, columns)
    repeated = table[runs.duplicated(keep=False)]
    for name in table.columns.difference([*columns.keys.values(), *columns.scores], sort=False):
        values = repeated[name].astype(str)
        recurs = values.nunique() <= len(values) / 2 and usual_direction(str(name)) is None
        if (recurs or _PROGRESS.fullmatch(str(name))) and (values.groupby(runs).nunique(dropna=False) > 1).any():
            raise UserError(
                f"A stream and method has several rows, which differ in {name!r}. If they are running scores, take the "
                f"last of each (--last {name}). If they are to be averaged, drop that column. Otherwise keep the rows "
                "of one of its values."
            )


def _required(what: str, name: str, names: Sequence[str]) -> str:
    found = _first([name], names)
    if found is None:
        raise unknown(what, name, names)
    return found


def _first(wanted: Sequence[str], names: Sequence[str]) -> str | None:
    folded = {str(name).strip().casefold(): name for name in reversed(names)}
    matches = (name if name in names else folded.get(name.strip().casefold()) for name in wanted)
    return next((match for match in matches if match is not None), None)
