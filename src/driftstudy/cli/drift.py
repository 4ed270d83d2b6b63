"""The command `drift`."""

from typing import Annotated

from typer import Argument, Option

from driftstudy.base.errors import printable
from driftstudy.cli import console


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
