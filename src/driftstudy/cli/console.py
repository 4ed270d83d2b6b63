"""What the commands share: options, tables and progress bars. Names are printed as they are, never as markup."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from driftstudy.base.errors import UserError, printable

AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
Target = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The label column, by name or position from 0; default: the last.")
]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A parameter; METHOD.KEY sets it for one method.")
]
Reading = Annotated[
    list[str] | None,
    typer.Option(
        "--read", metavar="KEY=VALUE", help="A study file's key for a stream, such as time=when or ignore=[id,notes]."
    ),
]
Decide = Annotated[
    str,
    typer.Option(metavar="RULE", help="own, balanced, alerts:SHARE, cost, or a threshold on the positive class."),
]
_TEXT_KEYS = (
    *("target", "time", "arrival", "index", "label_key"),
    *("delimiter", "decimal", "sheet", "time_format", "positive"),
)


def key_values(pairs: list[str] | None, verbatim: Sequence[str] = ()) -> dict[str, Any]:
    import yaml

    from driftstudy.study.schema.files import parse_yaml

    parsed = {}
    for pair in pairs or []:
        key, equals, text = pair.partition("=")
        if not equals or not key:
            raise UserError(f"Write {pair!r} as KEY=VALUE.")
        try:
            value = text if key in verbatim else parse_yaml(text)
        except yaml.YAMLError:
            value = text
        parsed[key] = text if value is None and text != "null" else value
    return parsed


def reading_options(read: list[str] | None, target: str | None) -> dict[str, Any]:
    return key_values(read, _TEXT_KEYS) | ({} if target is None else {"target": target})


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=1, allow_nan=False))


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]], text_columns: int = 1) -> None:
    """Cells are never cut short or wrapped, as part of a number is a wrong number."""
    from rich.cells import cell_len

    lines = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in [lines[0], ["-" * width for width in widths], *lines[1:]]:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        print(
            "  ".join(
                cell + gap if i < text_columns else gap + cell
                for i, (cell, gap) in enumerate(zip(line, gaps, strict=True))
            ).rstrip()
        )


@contextmanager
def progress_bar(description: str, total: int | None) -> Iterator[Callable[..., None]]:
    """Yields rich's `update` for one task. The bar shows only on a terminal, on standard error."""
    if not sys.stderr.isatty():
        yield lambda **_: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda **changes: bar.update(task, **changes)
