"""The commands that look into a file: `inspect`, `init`, `drift` and `monitor`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from driftstudy.base.errors import printable
from driftstudy.cli import console

_LEVELS_SHOWN = 4


def inspect(
    file: Annotated[Path, Argument(metavar="FILE", help="A file, a folder of files, or a pattern in quotes.")],
    target: console.Target = None,
    read: console.Reading = None,
    no_labels: Annotated[bool, Option("--no-labels", help="The data have no label column.")] = False,
    as_json: console.AsJson = False,
) -> None:
    """Show how data are understood, and what in them looks suspicious."""
    from driftstudy.streams.io.history import read_history
    from driftstudy.streams.io.inspection import describe

    report = describe(read_history(file, labelled=not no_labels, **file_options(file, read, target)))
    if as_json:
        console.print_json(report)
        return
    _print_columns(report)
    if report["classes"]:
        _print_labels(report)
    if report["too_young"]:
        print(f"The last {report['too_young']:,} rows are too young for every label to have come, so are not scored.")
    if report["delays"]:
        _print_delays(report["target"], **report["delays"])
    for warning in report["warnings"]:
        print(f"Warning: {warning}")


def init(
    data: Annotated[Path | None, Argument(help="A data file or folder to build the study around.")] = None,
    target: console.Target = None,
    read: console.Reading = None,
) -> None:
    """Write a study file and a learner to start from, and say what was assumed of the data."""
    from driftstudy.study.starter import write_starter

    study, learner = write_starter(data, file_options(data, read, target) if data else {}, say=print)
    print(f"Wrote {study} and {learner}. Next: driftstudy run {study}")


def file_options(file: Path, read: list[str] | None, target: str | None) -> dict[str, Any]:
    """The checked keys that say how to read a file."""
    from driftstudy.base.validation import validated
    from driftstudy.streams.loading import SHARED_KEYS
    from driftstudy.study.schema.streams import KEYS_OF_KIND, StreamEntry

    entry = validated(StreamEntry, {"file": str(file), **console.reading_options(read, target)}, "--read")
    return entry.model_dump(include={*KEYS_OF_KIND["file"], *SHARED_KEYS}, exclude_none=True)


def _print_columns(report: dict[str, Any]) -> None:
    files = f" in {report['files']:,} files" if report["files"] > 1 else ""
    print(f"{report['rows']:,} rows{files}, {report['features']:,} features, {report['missing']:,} missing cells")
    print("From {} to {} UTC\n".format(*report["period"]) if report["period"] else "")
    columns = [(c["name"], _kind(c), c["missing"]) for c in report["columns"]]
    console.print_table(
        ("column", "read as", "missing"), [*columns, *((name, role, "") for name, role in report["roles"].items())], 2
    )


def _print_labels(report: dict[str, Any]) -> None:
    print()
    counts = list(report["classes"].items())
    if report["unlabelled"]:
        counts.append(("(no label)", report["unlabelled"]))
    console.print_table(
        (report["target"], "rows", "share"), [(name, f"{n:,}", f"{n / report['rows']:.1%}") for name, n in counts]
    )
    if report["positive"] is not None:
        print(f"\nThe positive class is {report['positive']!r}.", end="")
    print("\nLabelled, from the start to the end:", *(f"{share:.0f}%" for share in report["coverage"]))


def _print_delays(target: str, unit: str, classes: dict[str, dict[str, Any]]) -> None:
    from driftstudy.streams.io.inspection import delay_text

    rows = []
    for name, own in classes.items():
        delays = (delay_text(own[key], unit) if own["arrived"] else "" for key in ("median", "p95"))
        rows.append((name, f"{own['arrived']:,}", f"{own['never']:,}", *delays))
    print()
    console.print_table((target, "arrived", "never", "median delay", "95% within"), rows)


def _kind(column: dict[str, Any]) -> str:
    if column.get("categories"):
        shown = ", ".join(column["categories"][:_LEVELS_SHOWN])
        more = column["levels"] - _LEVELS_SHOWN
        return f"category ({shown}, and {more:,} more)" if more > 0 else f"category ({shown})"
    return "number" if column["type"] == "number" else f"{column['type']}, left out"


# The commands that watch a stream and a model: `drift` and `monitor`.


def drift(
    stream: Annotated[str, Argument(metavar="STREAM", help="A file, a folder, or a name from `driftstudy list`.")],
    target: console.Target = None,
    read: console.Reading = None,
    no_labels: Annotated[bool, Option("--no-labels", help="The data have no label column.")] = False,
    as_json: console.AsJson = False,
) -> None:
    """Say whether a stream has drifted: when, in which columns, and how severely."""
    from driftstudy.api import diagnose
    from driftstudy.drift.findings import HEADER

    diagnosis = diagnose(stream, labelled=False if no_labels else None, **console.reading_options(read, target))
    if as_json:
        console.print_json(diagnosis.to_dict())
        return
    print(*map(printable, diagnosis.sentences()), sep="\n")
    if diagnosis.changes:
        lines = [HEADER, *(change.cells for change in diagnosis.changes)]
        header, *rows = zip(*(column for column in zip(*lines, strict=True) if any(column[1:])), strict=True)
        print()
        console.print_table([title.lower() for title in header], rows, len(header))


def monitor(
    log: Annotated[str, Argument(metavar="LOG", help="A file or a folder, with a model's answers and any labels.")],
    score: Annotated[
        str | None, Option(metavar="COLUMN", help="The model's probability of the positive class.")
    ] = None,
    prediction: Annotated[str | None, Option(metavar="COLUMN", help="The class that the model gave.")] = None,
    period: Annotated[str | None, Option(metavar="SPAN", help="Rows, or a time such as 1d.")] = None,
    metric: Annotated[str | None, Option(metavar="NAME", help="accuracy, precision, recall, f_score or cost.")] = None,
    threshold: Annotated[float, Option(help="The score from which a row is flagged.")] = 0.5,
    limit: Annotated[
        float | None, Option(help="Exit with status 1 if the latest period is clearly worse than this.")
    ] = None,
    target: console.Target = None,
    read: console.Reading = None,
    as_json: console.AsJson = False,
) -> None:
    """Estimate how good a production model is now, from whatever labels have come."""
    from driftstudy import api

    keys = console.reading_options(read, target)
    found = api.monitor(log, score, prediction, period, metric, threshold=threshold, limit=limit, **keys)
    if as_json:
        console.print_json(found.to_dict())
    else:
        print(*map(printable, found.sentences()), "", sep="\n")
        periods = (
            found.periods.dropna(axis="columns", how="all") if found.periods["estimate"].count() else found.periods
        )
        figures = {name: periods[name].map(found.figure) for name in ("estimate", "low", "high")}
        console.print_table(list(periods), periods.assign(**figures).to_numpy().tolist(), text_columns=0)
    if limit is not None and found.alert:
        raise Exit(1)
