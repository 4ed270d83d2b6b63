"""The commands of a daily job: `train`, `predict` and `update`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from driftstudy.base.errors import UserError, printable
from driftstudy.cli import console

_SavedModel = Annotated[Path, Argument(metavar="MODEL", help="A file that `train` wrote. Loading runs its code.")]
_ATTEMPTS = 10


def train(
    history: Annotated[str, Argument(metavar="HISTORY", help="A file, a folder or a pattern.")],
    method: Annotated[str, Option(metavar="NAME", help="A built-in name, FILE.py:Class or module:Class.")],
    out: Annotated[Path, Option(metavar="MODEL", help="The file to write.")],
    settings: console.Settings = None,
    target: console.Target = None,
    read: console.Reading = None,
    labels: Annotated[
        str, Option(metavar="SPEC", help="given, initial:ROWS or initial:ROWS+given, and perhaps +mature:N.")
    ] = "given",
    decide: console.Decide = "own",
    seed: int = 1,
    pending: Annotated[int, Option(metavar="ROWS", help="The most rows to keep with no label in sight.")] = 100_000,
) -> None:
    """Replay a history through a method, and save the model."""
    from driftstudy.model import storage, training

    storage.replaceable(out)
    keys: dict[str, Any] = {
        "params": console.key_values(settings),
        "labels": labels,
        "decide": decide,
        "seed": seed,
        "pending": pending,
    }
    with redirect_stdout(sys.stderr):
        model = training.train(history, method, **keys | console.reading_options(read, target))
    model.save(out)
    print(
        printable(
            f"Saved {out}: {model.method} after {model.rows:,} rows, of which {model.pending:,} wait for a label."
        )
    )


def predict(
    saved: _SavedModel,
    file: Annotated[str, Argument(metavar="FILE", help="The rows: a file, a folder or a pattern.")],
    out: Annotated[Path, Option(metavar="PREDICTIONS", help="The CSV file to write.")],
) -> None:
    """Write each row's identifier, time, class and probabilities. The model does not change."""
    from driftstudy.base.files import atomic
    from driftstudy.model import load
    from driftstudy.reporting.csv_files import check_destination
    from driftstudy.streams.io.files import find_files

    check_destination("--out", out, [saved, *find_files(file)])
    with redirect_stdout(sys.stderr):
        table = load(saved).predictions(file)
    try:
        with atomic(out.resolve()) as temporary:
            table.to_csv(temporary, index_label=table.index.name or "row", lineterminator="\n")
    except OSError as error:
        raise UserError(f"Cannot write {out}: {error.strerror}.") from error
    print(printable(f"Wrote {out}: {table['prediction'].notna().sum():,} of {len(table):,} rows have a prediction."))


def update(
    saved: _SavedModel,
    files: Annotated[list[str] | None, Argument(metavar="[FILE]...", help="New rows. Each file is a step.")] = None,
    labels: Annotated[str | None, Option(metavar="FILE", help="Late labels, with the column of identifiers.")] = None,
    resume: Annotated[bool, Option("--resume", help="The rows really follow a pause of most of a year.")] = False,
) -> None:
    """Give a saved model new rows and labels. It is saved once, at the end, and repeating it changes nothing."""
    from driftstudy.model import load
    from driftstudy.model.storage import ChangedMeanwhile
    from driftstudy.streams.io.files import find_files

    if not (files or labels):
        raise UserError("Give a file of new rows, or --labels FILE, or both.")
    paths = [path for entry in files or [] for path in find_files(entry)]
    for attempt in range(1, _ATTEMPTS + 1):
        with redirect_stdout(sys.stderr):
            model = load(saved)
            if labels and model.index is None:
                raise UserError("--labels needs a column that identifies rows. Train with --read index=COLUMN.")
            intakes = [model.learn(path, resume) for path in paths]
            if labels:
                intakes.append(model.reveal(labels))
        rows, taken, set_aside = map(sum, zip(*intakes, strict=True))
        try:
            if rows or taken:
                model.save(saved)
            break
        except ChangedMeanwhile:  # Do the work again, on top of the other writer's.
            if attempt == _ATTEMPTS:
                raise
    summary = f"{rows:,} new row(s), {taken:,} new label(s), {set_aside:,} set aside"
    print(printable(f"{saved}: {summary}; {model.pending:,} row(s) wait for a label."))
