"""What reaches users as a message instead of a traceback: errors and warnings."""

import warnings
from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """A mistake in a file, an option or a setting. The message names the cause and the remedy."""


class LearnerError(RuntimeError):
    """A learner crashed or broke the interface. The original exception, if any, is its cause."""


class Declined(Exception):
    """Raised by a learner that cannot run a setting. The tables show the reason in place of a score."""


class DataWarning(UserWarning):
    """Something in the data was set aside, merged or looks suspicious."""


def unknown(what: str, name: object, known: Iterable[object]) -> UserError:
    """An error for a name that does not exist, with the nearest names that do."""
    choices = [str(choice) for choice in known]
    close = get_close_matches(str(name), choices, n=3)
    if close:
        return UserError(f"Unknown {what} {name!r}. Did you mean {' or '.join(map(repr, close))}?")
    listed = ", ".join(choices[:50]) + (", ..." if len(choices) > 50 else "")
    return UserError(f"Unknown {what} {name!r}. " + (f"Choose from: {listed}." if choices else "There are none."))


def plain_warnings() -> None:
    """Without the file and line that raised them, which mean nothing to a user."""
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)
