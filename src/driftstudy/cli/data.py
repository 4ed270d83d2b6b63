"""The command `inspect`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from driftstudy.cli import console


def inspect(
    file: Annotated[Path, Argument(metavar="FILE")],
    target: console.Target = None,
    read: console.Reading = None,
    as_json: console.AsJson = False,
) -> None:
    """Show how a data file is understood, and what in it looks suspicious."""
    from driftstudy.streams.reading.dataset import read_dataset
    from driftstudy.streams.reading.inspection import describe

    report = describe(read_dataset(file, **file_options(file, read, target)))
    if as_json:
        console.print_json(report)
        return
    print(f"{report['rows']:,} rows, {report['features']:,} features, {report['missing']:,} missing cells\n")
    columns = [(c["name"], _kind(c), c["missing"]) for c in report["columns"]]
    console.print_table(
        ("column", "read as", "missing"), [*columns, *((name, role, "") for name, role in report["roles"].items())], 2
    )
    print()
    counts = [*report["classes"].items(), *[("(no label)", report["unlabelled"])] * bool(report["unlabelled"])]
    console.print_table(
        (report["target"], "rows", "share"), [(name, f"{n:,}", f"{n / report['rows']:.1%}") for name, n in counts]
    )
    print("\nLabelled, from the start to the end:", *(f"{share:.0f}%" for share in report["coverage"]))
    for warning in report["warnings"]:
        print(f"Warning: {warning}")


def file_options(file: Path, read: list[str] | None, target: str | None) -> dict[str, Any]:
    """The checked keys that say how to read a file."""
    from driftstudy.study.schema.streams import KEYS_OF_KIND, StreamEntry
    from driftstudy.study.schema.study import validated

    entry = validated(StreamEntry, {"file": str(file), **console.reading_options(read, target)}, "--read")
    return entry.model_dump(include=set(KEYS_OF_KIND["file"]), exclude_none=True)


def _kind(column: dict[str, Any]) -> str:
    if names := column.get("categories"):
        return f"category ({', '.join(names[:4])}{f', and {len(names) - 4} more' * (len(names) > 4)})"
    return "number" if column["type"] == "number" else f"{column['type']}, left out"
