"""The commands `list` and `check`."""

from typing import Annotated

from typer import Argument, Exit

from driftstudy.cli import console


def list_all(as_json: console.AsJson = False) -> None:
    """List the built-in streams, and the methods with their parameters."""
    from driftstudy.methods.loading import load_class, parameters
    from driftstudy.methods.registry import METHODS
    from driftstudy.streams.catalogue import CATALOGUE

    streams = {
        name: {
            "title": e.title,
            "drift": e.drift,
            "batch": e.recipe.get("batch"),
            "download": bool(e.files),
            "credit": e.credit,
        }
        for name, e in CATALOGUE.items()
    }
    classes = {name: load_class(method.target) for name, method in METHODS.items()}
    methods = {
        name: {"title": METHODS[name].title, "summary": cls.__doc__.splitlines()[0], "parameters": parameters(cls)}
        for name, cls in classes.items()
    }
    if as_json:
        console.print_json({"streams": streams, "methods": methods})
        return
    rows = [
        (name, s["drift"], "download" if s["download"] else "generated", s["credit"]) for name, s in streams.items()
    ]
    console.print_table(("stream", "drift", "data", "credit"), rows, text_columns=4)
    for name, method in methods.items():
        defaults = " ".join(f"{key}={value}" for key, value in method["parameters"].items())
        print(f"\n{name}: {method['summary']}\n  {defaults or 'no parameters'}")


def check(learner: Annotated[str, Argument(metavar="FILE.py:Class")], settings: console.Settings = None) -> None:
    """Run the battery of checks on a learner. Exits with status 1 if one fails."""
    from driftstudy.evaluation.checks import Battery
    from driftstudy.methods.registry import resolve_method

    failures = 0
    for outcome in Battery(resolve_method(learner), console.key_values(settings)).outcomes():
        if not outcome.passed:
            failures += 1
        detail = f": {outcome.detail}" if outcome.detail else ""
        print(f"{'ok  ' if outcome.passed else 'FAIL'}  {outcome.check}{detail}", flush=True)
    print(f"{failures} check(s) failed." if failures else "All checks passed.")
    raise Exit(1 if failures else 0)
