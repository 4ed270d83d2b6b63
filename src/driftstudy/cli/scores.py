"""The commands `evaluate` and `rank`."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from driftstudy.base.errors import LearnerError, UserError, printable
from driftstudy.cli import console

if TYPE_CHECKING:
    from driftstudy.metrics.base import Metric
    from driftstudy.study.evaluate import Result
    from driftstudy.study.specs import StreamSpec

_DECIMALS = {"%": 2, "s": 2, "": 4}  # By unit. Counts have none.


def evaluate(
    streams: Annotated[list[str], Argument(metavar="STREAM...", help="Files, or names from `driftstudy list`.")],
    method: Annotated[list[str], Option(metavar="NAME", help="A built-in name, FILE.py:Class or module:Class.")],
    settings: console.Settings = None,
    labels: Annotated[
        list[str] | None,
        Option(metavar="SPEC", help="uniform:0.05, nonuniform:0.1, initial:400, initial or given (the default)."),
    ] = None,
    delay: Annotated[str, Option(metavar="SPAN", help="Rows, or a time such as 7d, by which labels are late.")] = "0",
    batch: Annotated[str | None, Option(metavar="SPAN", help="Rows, or a time such as 1d, in a step.")] = None,
    target: console.Target = None,
    read: console.Reading = None,
    replicates: Annotated[int, Option(min=1)] = 1,
    seed: int = 1,
    metric: Annotated[
        list[str] | None, Option(metavar="NAME", help="A column of scores.csv to show, or your own FILE.py:function.")
    ] = None,
    decide: console.Decide = "own",
    predictions: Annotated[Path | None, Option(metavar="FILE", help="Write every row's prediction as CSV.")] = None,
    probabilities: Annotated[bool, Option("--probabilities", help="Add p_CLASS columns to --predictions.")] = False,
    as_json: console.AsJson = False,
) -> None:
    """Score methods on streams, here and now."""
    from driftstudy.reporting.csv_files import check_destination
    from driftstudy.study.evaluate import Evaluation, method_specs
    from driftstudy.study.specs import named_metric

    if probabilities and not predictions:
        raise UserError("--probabilities adds columns to a file of predictions. Name one with --predictions FILE.")
    rows, results, failure = [], [], None
    with redirect_stdout(sys.stderr):  # A learner's own prints must not spoil the JSON.
        found = _find_streams(streams, console.reading_options(read, target))
        if predictions:
            check_destination("--predictions", predictions, [file for spec in found for file in spec.data_files()])
        evaluation = Evaluation(
            found,
            method_specs(method, console.key_values(settings)),
            _delayed(labels or ["given"], delay),
            [named_metric(name) for name in metric or []],
            replicates=replicates,
            seed=seed,
            batch=batch,
            decide=decide,
        )
        for warning in evaluation.warnings():
            warnings.warn(warning, stacklevel=1)
        with console.progress_bar("Evaluating", evaluation.total_rows) as update:
            for result in evaluation.results(lambda done: update(advance=done)):
                if isinstance(result, LearnerError):
                    failure = failure or result
                else:
                    rows.append(result.row)
                    if predictions:
                        results.append(result)
    if as_json:
        console.print_json(rows)
    elif rows:
        _print_scores(rows, evaluation.shown_metrics(), decide)
    if predictions and results:
        _write_predictions(predictions, results, evaluation.runs > 1, probabilities)
    if failure:
        raise failure


def _find_streams(names: list[str], options: dict[str, Any]) -> list["StreamSpec"]:
    """Where there are files, the reading options are for those alone."""
    from driftstudy.study.evaluate import find_stream

    is_file = [bool(find_stream(name).data_files()) for name in names]
    return [
        find_stream(name, **(options if file or not any(is_file) else {}))
        for name, file in zip(names, is_file, strict=True)
    ]


def _delayed(labels: list[str], delay: str) -> list[str]:
    from driftstudy.base.durations import is_duration
    from driftstudy.streams.labelling import with_delay

    if not (delay.isdecimal() or is_duration(delay)):
        raise UserError(f"--delay takes a number of rows, or a duration such as 7d, not {delay!r}.")
    span = int(delay) if delay.isdecimal() else delay
    if span and any("+delay" in spec for spec in labels):
        raise UserError("Give the delay with --delay or in the labelling, not both.")
    return [with_delay(spec, span) for spec in labels]


def _print_scores(rows: list[dict[str, Any]], metrics: list["Metric"], decide: str) -> None:
    keys = ["stream", "labels", "method", "replicate", "rows"]
    if not any(row["replicate"] for row in rows):
        keys.remove("replicate")
    lines = [[*(row[key] for key in keys), *(_figure(row[m.name], m.unit) for m in metrics)] for row in rows]
    console.print_table([*keys, *(metric.name for metric in metrics)], lines, text_columns=3)
    if decide != "own":
        print(f"Classes are decided by the rule {printable(decide)}.")
    for remark in dict.fromkeys(remark for row in rows for remark in _remarks(row, metrics)):
        print(printable(remark))


def _remarks(row: dict[str, Any], metrics: list["Metric"]) -> Iterator[str]:
    from driftstudy.metrics.registry import read_reasons

    method, stream, reasons = row["method"], row["stream"], read_reasons(row["undefined"] or "")
    of_positive = ", ".join(metric.name for metric in metrics if metric.of_positive)
    if of_positive and row["positive"]:
        yield f"On {stream}, the positive class of {of_positive} is {row['positive']!r}."
    if row["declined"]:
        yield f"{method} declined {stream}: {row['declined']}."
    if row["caveat"]:
        yield f"{method} warned on {stream}: {row['caveat']}."
    for metric in metrics:
        if metric.name in reasons:
            yield f"{method} has no {metric.name} on {stream}: {reasons[metric.name]}."
    if "note" in row:
        yield f"{stream}: {row['note']}"


def _figure(value: float | None, unit: str) -> str:
    return "-" if value is None else f"{value:.{_DECIMALS.get(unit, 0)}f}"


def _write_predictions(path: Path, results: list["Result"], several: bool, probabilities: bool) -> None:
    """Several runs get columns that name them."""
    from driftstudy.reporting.csv_files import Predicted, write_predictions

    runs = [Predicted(r.task.stream, r.scores.predictions, r.run.probabilities, r.spec.identity) for r in results]
    classes = list(dict.fromkeys(name for run in runs for name in run.stream.classes)) if probabilities else []
    indexes = list(dict.fromkeys(run.stream.index for run in runs if run.stream.index))
    write_predictions(path, runs, list(results[0].spec.identity) if several else [], classes, indexes)
    for name, reason in {r.spec.method.name: r.run.no_probabilities for r in results}.items():
        if probabilities and reason:
            warnings.warn(f"{name} has empty probabilities in {path}: {reason}.", stacklevel=1)


# The command `rank`.


def rank(
    scores: Annotated[
        Path, Argument(metavar="SCORES.csv", help="A row per stream and method, or a column per method.")
    ],
    metric: Annotated[
        str | None, Option(metavar="COLUMN", help="Default: prequential_accuracy, accuracy or the only score.")
    ] = None,
    lower_is_better: Annotated[
        bool | None, Option("--lower-is-better/--higher-is-better", help="Default: by the metric's name.")
    ] = None,
    stream_column: Annotated[str | None, Option(metavar="COLUMN", help="Default: stream, dataset or the like.")] = None,
    method_column: Annotated[str | None, Option(metavar="COLUMN", help="Default: method, model or the like.")] = None,
    alpha: float = 0.05,
    blocks: Annotated[bool, Option(help="Remove each stream's own level before comparing.")] = True,
    test: Annotated[str, Option(help="classical, or bootstrap for the bootstrap and A12 form.")] = "classical",
    unit: Annotated[
        str, Option(help="stream, or stream_and_labelling to regenerate a paper that counted each labelling.")
    ] = "stream",
    last: Annotated[
        str | None, Option(metavar="COLUMN", help="For running scores: take each run's last row by this column.")
    ] = None,
    as_json: console.AsJson = False,
) -> None:
    """Rank methods by the Scott-Knott test."""
    from driftstudy.ranking import ranks
    from driftstudy.ranking.blocks import count_of
    from driftstudy.ranking.score_tables import usual_direction
    from driftstudy.study.score_files import read_scores

    table, name = read_scores(scores, metric, stream_column, method_column, last)
    assumed = lower_is_better is None and usual_direction(name) is None
    lower = bool(usual_direction(name) if lower_is_better is None else lower_is_better)
    ranking = ranks.rank(table, "score", alpha, blocks, test, lower_is_better=lower, unit=unit)
    if as_json:
        console.print_json(ranking.ranks)
    else:
        digits = 4 if max(map(abs, ranking.means.values())) < 2 else 2
        rows = [(method, place, f"{ranking.means[method]:.{digits}f}") for method, place in ranking.ranks.items()]
        console.print_table(("method", "rank", name), rows)
    design = "Ordered by mean, not tested" if ranking.test == ranks.NOT_TESTED else ranking.test
    lines = [
        f"The name {name!r} does not tell its direction, so higher is taken as better; if not, pass --lower-is-better."
        if assumed
        else f"{'Lower' if lower else 'Higher'} is better.",
        f"{design}; {count_of(ranking.blocks, ranking.unit)}.",
        *(f"{method} is missing from {count_of(n, ranking.unit)}." for method, n in ranking.missing.items()),
        *ranking.remarks,
    ]
    print("\n".join(map(printable, lines)), file=sys.stderr if as_json else sys.stdout)
