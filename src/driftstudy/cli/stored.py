"""The commands on a study's stored runs: `predictions` and `prune`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

StudyName = Annotated[str, Argument(help="A study file, or a shipped study's name.")]
Only = Annotated[list[str] | None, Option(metavar="NAME", help="Keep only these.")]


def predictions(
    study: StudyName,
    out: Annotated[Path, Option(metavar="FILE", help="The CSV file to write.")],
    stream: Only = None,
    method: Only = None,
    labels: Only = None,
    replicate: Annotated[list[int] | None, Option(help="Keep only these.")] = None,
) -> None:
    """Write the predictions and probabilities behind a study's scores as a tidy table. No learner runs."""
    from contextlib import suppress

    from driftstudy.base.errors import UserError
    from driftstudy.reporting.predictions import check_destination, write_predictions
    from driftstudy.study.locations import find_study
    from driftstudy.study.overwrite import refusal_to_overwrite
    from driftstudy.study.reading import read_study
    from driftstudy.study.specs import resolve_stream
    from driftstudy.study.workflow.planning import results_folder
    from driftstudy.study.workflow.stored import COLUMNS, StoredPredictions

    file = find_study(study)
    keys = read_study([file], {})
    folder = results_folder(keys)
    if refusal_to_overwrite(folder, keys, file):
        raise UserError(f"{folder} holds the results of another study with the same name, not those of {file}.")
    data = [file]
    for entry in keys.streams:
        with suppress(UserError):  # The stored runs do not need the data.
            data += resolve_stream(entry, file.parent).data_files()
    check_destination("--out", out, data)
    wanted = {"stream": stream or [], "method": method or [], "labels": labels or [], "replicate": replicate or []}
    runs = StoredPredictions(folder, wanted)  # type: ignore[arg-type]
    written = write_predictions(out, runs, COLUMNS, runs.classes, runs.indexes)
    print(f"Wrote {written:,} predictions to {out}.")


def prune(
    study: StudyName, dry_run: Annotated[bool, Option("--dry-run", "-n", help="Only say what would go.")] = False
) -> None:
    """Delete the stored runs, job outputs and logs that a study no longer needs."""
    from driftstudy.study.locations import find_study
    from driftstudy.study.workflow import stored

    gone = stored.prune(find_study(study), dry_run)
    print(
        f"{'Would delete' if dry_run else 'Deleted'} {gone.runs:,} run(s) and {gone.files:,} other file(s) "
        f"from {gone.folder}: {gone.bytes / 1e6:,.1f} MB."
    )
