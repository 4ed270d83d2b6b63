"""The commands on a study: `run`, `verify`, `predictions` and `prune`."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from driftstudy.cli import console

_DEFAULT_RATE = (100, 1)  # Snakemake's limit of jobs, and of seconds. No option lifts it.


def run(
    context: Context,
    study: Annotated[str, Argument(help="A study file, or a shipped study's name.")] = "demo",
    full_log: Annotated[bool, Option("--full-log", help="Show Snakemake's log in place of the progress bar.")] = False,
) -> None:
    """Run a study through Snakemake, to results/NAME. Further arguments go to Snakemake."""
    from driftstudy.base.errors import UserError
    from driftstudy.study.locations import WORKFLOW, find_study
    from driftstudy.study.reading import read_study
    from driftstudy.study.schema.files import read_keys

    options = list(context.args)
    if study.startswith("-"):
        study, options = "demo", [study, *options]
    for index, option in enumerate(options[:-1]):  # A shipped profile can be named from any folder.
        shipped = WORKFLOW / "profiles" / Path(options[index + 1]).name
        if option == "--profile" and not Path(options[index + 1]).exists() and shipped.is_dir():
            options[index + 1] = str(shipped)
            if shipped.name == "slurm" and not find_spec("snakemake_executor_plugin_slurm"):
                raise UserError("The Slurm profile needs the extra `slurm`. In the checkout: pip install '.[slurm]'.")
    file = find_study(study)
    read_keys(file)  # Before Snakemake does, whose messages name no line.
    if not options:  # Nothing can override a key, so a mistake needs no other line beside its message.
        read_study([file], {})
    if cache := os.environ.get("DRIFTSTUDY_CACHE"):  # Snakemake and Matplotlib would write to the home folder too.
        os.environ["XDG_CACHE_HOME"] = os.environ.get("XDG_CACHE_HOME") or str(Path(cache).absolute() / "others")
        os.environ.setdefault("MPLCONFIGDIR", str(Path(cache).absolute() / "others" / "matplotlib"))

    from driftstudy.cli import workflow_log

    workflow_log.register()
    if not (full_log or {"--logger", "--verbose", "--printshellcmds", "-p"} & set(options)):
        options += ["--logger", workflow_log.NAME]
    with workflow_log.noting_ctrl_c():
        status = _snakemake([*options, "--snakefile", str(WORKFLOW / "Snakefile"), "--configfile", str(file)])
    raise Exit(status)


def _snakemake(options: list[str]) -> int:
    """Snakemake's own command, but with a limit on jobs per second only where the user sets one.

    Under any limit, each finished job leaves a timer that wakes the scheduler for good, so a long study loses a core.
    """
    from snakemake.cli import args_to_api, parse_args
    from snakemake.exceptions import print_exception

    try:
        parser, arguments = parse_args(options)
        if (arguments.max_jobs_per_timespan.max_jobs, arguments.max_jobs_per_timespan.timespan) == _DEFAULT_RATE:
            arguments.max_jobs_per_timespan = None
        return 0 if args_to_api(arguments, parser) else 1
    except Exception as error:
        print_exception(error)
        return 1


def verify(
    study: Annotated[str, Argument(help="A study file, or a shipped study's name.")],
    cells: Annotated[int, Option(min=1, help="How many archived scores to rerun.")] = 10,
    seed: Annotated[int | None, Option(min=0, help="Fixes the sample.")] = None,
    method: Annotated[list[str] | None, Option(metavar="NAME", help="Draw only from these methods.")] = None,
) -> None:
    """Rerun a random sample of a study's archived scores. Exits with status 1 if one disagrees."""
    from driftstudy.study.locations import find_study
    from driftstudy.study.verify import recheck

    checks = []
    with console.progress_bar("Rerunning", cells) as update:
        for check in recheck(find_study(study), cells, seed, method or []):
            checks.append(check)
            update(advance=1)
    rows = [
        (c.stream, c.labels, c.method, c.replicate, f"{c.archived:.4f}", f"{c.rerun:.4f}", "yes" if c.agrees else "NO")
        for c in checks
    ]
    console.print_table(
        ("stream", "labels", "method", "replicate", "archived", "rerun", "agrees"), rows, text_columns=3
    )
    raise Exit(0 if all(check.agrees for check in checks) else 1)


# The commands on a study's stored runs: `predictions` and `prune`.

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
    from driftstudy.reporting.csv_files import check_destination, write_predictions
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
