"""The commands that watch a stream and a model: `drift` and `monitor`."""

from typing import Annotated

from typer import Argument, Exit, Option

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
