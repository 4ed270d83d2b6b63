"""The list of commands, and how their errors reach the user."""

import os
import sys
import traceback

import typer

from driftstudy.base.errors import LearnerError, UserError, plain_warnings
from driftstudy.cli import data, learners, models, scores, studies

app = typer.Typer(
    help="Compare classifiers on drifting data streams whose labels are scarce, late or gone.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(studies.run)
app.command()(scores.evaluate)
app.command()(data.inspect)
app.command()(data.drift)
app.command()(data.monitor)
app.command()(scores.rank)
app.command()(models.train)
app.command()(models.predict)
app.command()(models.update)
app.command("list")(learners.list_all)
app.command()(data.init)
app.command()(learners.check)
app.command()(studies.verify)
app.command()(studies.predictions)
app.command()(studies.prune)


def main() -> None:
    """A user's mistake exits with status 2 and a message. A learner's crash also leaves its traceback in a log."""
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(name, "1")  # Learners use one thread, and starting idle ones takes time.
    plain_warnings()
    try:
        app()
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except LearnerError as error:
        print(f"Error: {error}\n  Log: {_log(error)}", file=sys.stderr)
        sys.exit(2)


def _log(error: Exception) -> str:
    import tempfile

    with tempfile.NamedTemporaryFile("w", prefix="driftstudy-", suffix=".log", delete=False) as log:
        traceback.print_exception(error, file=log)
    return log.name
