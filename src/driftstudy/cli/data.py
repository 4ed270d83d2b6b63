"""The command `inspect`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from driftstudy.cli import console


def inspect(
    file: Annotated[Path, Argument(metavar="FILE", help="A file, a folder of files, or a pattern in quotes.")],
    target: console.Target = None,
    read: console.Reading = None,
    no_labels: Annotated[bool, Option("--no-labels", help="The data have no label column.")] = False,
    as_json: console.AsJson = False,
) -> None:
    """Show how data are understood, and what in them looks suspicious."""
    from driftstudy.streams.io.dataset import read_dataset
    from driftstudy.streams.io.inspection import describe

    report = describe(read_dataset(file, labelled=not no_labels, **file_options(file, read, target)))
    if as_json:
        console.print_json(report)
        return
    _print_columns(report)
    if report["classes"]:
        _print_labels(report)
    if report["delays"]:
        _print_delays(report["target"], **report["delays"])
    for warning in report["warnings"]:
        print(f"Warning: {warning}")


def file_options(file: Path, read: list[str] | None, target: str | None) -> dict[str, Any]:
    """The checked keys that say how to read a file."""
    from driftstudy.base.validation import validated
    from driftstudy.study.schema.streams import KEYS_OF_KIND, StreamEntry

    entry = validated(StreamEntry, {"file": str(file), **console.reading_options(read, target)}, "--read")
    return entry.model_dump(include=set(KEYS_OF_KIND["file"]), exclude_none=True)


def _print_columns(report: dict[str, Any]) -> None:
    files = f" in {report['files']:,} files" * (report["files"] > 1)
    print(f"{report['rows']:,} rows{files}, {report['features']:,} features, {report['missing']:,} missing cells")
    print("From {} to {} UTC\n".format(*report["period"]) if report["period"] else "")
    columns = [(c["name"], _kind(c), c["missing"]) for c in report["columns"]]
    console.print_table(
        ("column", "read as", "missing"), [*columns, *((name, role, "") for name, role in report["roles"].items())], 2
    )


def _print_labels(report: dict[str, Any]) -> None:
    print()
    counts = [*report["classes"].items(), *[("(no label)", report["unlabelled"])] * bool(report["unlabelled"])]
    console.print_table(
        (report["target"], "rows", "share"), [(name, f"{n:,}", f"{n / report['rows']:.1%}") for name, n in counts]
    )
    print("\nLabelled, from the start to the end:", *(f"{share:.0f}%" for share in report["coverage"]))


def _print_delays(target: str, unit: str, classes: dict[str, dict[str, Any]]) -> None:
    from driftstudy.streams.io.delays import delay_text

    rows = []
    for name, own in classes.items():
        delays = (delay_text(own[key], unit) if own["arrived"] else "" for key in ("median", "p95"))
        rows.append((name, f"{own['arrived']:,}", f"{own['never']:,}", *delays))
    print()
    console.print_table((target, "arrived", "never", "median delay", "95% within"), rows)


def _kind(column: dict[str, Any]) -> str:
    if names := column.get("categories"):
        more = column["levels"] - 4
        return f"category ({', '.join(names[:4])}{f', and {more:,} more' * (more > 0)})"
    return "number" if column["type"] == "number" else f"{column['type']}, left out"
