"""The command `evaluate`."""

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
    from driftstudy.reporting.predictions import check_destination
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
    from driftstudy.reporting.predictions import Predicted, write_predictions

    runs = [Predicted(r.task.stream, r.scores.predictions, r.run.probabilities, r.spec.identity) for r in results]
    classes = list(dict.fromkeys(name for run in runs for name in run.stream.classes)) if probabilities else []
    indexes = list(dict.fromkeys(run.stream.index for run in runs if run.stream.index))
    write_predictions(path, runs, list(results[0].spec.identity) if several else [], classes, indexes)
    for name, reason in {r.spec.method.name: r.run.no_probabilities for r in results}.items():
        if probabilities and reason:
            warnings.warn(f"{name} has empty probabilities in {path}: {reason}.", stacklevel=1)
