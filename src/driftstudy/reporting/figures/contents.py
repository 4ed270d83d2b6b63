"""Which figures a study gets, and saving them."""

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.animation import PillowWriter

from driftstudy.base.files import slug
from driftstudy.reporting.figures import lines, overview, scatter
from driftstudy.reporting.figures.style import COLUMN, Drawing, add_caveats, rc_params
from driftstudy.reporting.results import Results, Spec

_PAINTERS: dict[str, Callable[[Results, Spec], Drawing | None]] = {
    "curves": lines.curves,
    "steps": lines.steps,
    "sweep": lines.sweep,
    "trace": lines.trace,
    "snapshots": scatter.snapshots,
    "animation": scatter.animation,
    "critical_difference": overview.critical_difference,
    "availability": overview.availability,
}


def draw_figures(results: Results, folder: Path) -> Iterator[dict[str, Any]]:
    """Yields what documents need of each figure. One that the study lists but cannot have gets no `file`."""
    listed = results.study["figures"]
    for spec in _default_figures(results) if listed is None else listed:
        # A name in a script that no installed font has shows as boxes; the tables still carry it.
        with matplotlib.rc_context(rc_params()), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            omitted = spec.get("stream") and spec["stream"] not in results.streams
            drawing = None if omitted else _PAINTERS[spec["kind"]](results, spec)
            if drawing:
                yield _save(results, spec, drawing, folder)
            elif listed is not None:
                reason = "its stream was omitted" if omitted else "the scores hold nothing for it to show"
                yield {"name": spec["name"], "caption": f"Not drawn, as {reason}.", "category": "curves", "file": None}


def _save(results: Results, spec: Spec, drawing: Drawing, folder: Path) -> dict[str, Any]:
    figure, stem, rows = drawing.figure, slug(spec["name"]), results.select(spec, ranked_only=not spec.get("stream"))
    add_caveats(figure, results.stream_caveats(spec, rows))
    figure.savefig(folder / f"{stem}.png", dpi=200)
    figure.set_layout_engine("none")  # Laying out once is enough, and keeps an animation's frames still.
    figure.savefig(folder / f"{stem}.pdf", metadata={"CreationDate": None})
    if drawing.animation:
        drawing.animation.save(folder / f"{stem}.gif", writer=PillowWriter(fps=5), dpi=110)
    return {
        "name": spec["name"],
        "caption": " ".join(
            filter(None, [spec.get("caption"), drawing.caption, *drawing.notes, *results.stream_caveats(spec, rows)])
        ),
        "category": drawing.category,
        "file": stem,
        "wide": bool(figure.get_figwidth() > 1.1 * COLUMN),
        "animated": drawing.animation is not None,
    }


def _default_figures(results: Results) -> Iterator[dict[str, Any]]:
    yield {"name": "availability", "kind": "availability"}
    yield {"name": "critical-difference", "kind": "critical_difference"}
    for stream, scores in results.scores.groupby("stream", sort=False):
        yield {"name": f"snapshots-{stream}", "kind": "snapshots", "stream": stream}
        for (labels, labelling), _ in scores.groupby(["labels", "labelling"], sort=False):
            cell = {"stream": stream, "labels": labels}
            for kind in ("curves", "trace", *(("steps", "animation") if labelling == "initial" else ())):
                yield {"name": f"{kind}-{stream}-{labels.replace(':', '-').replace('+', '-')}", "kind": kind, **cell}
    for sweep, stream in results.sweeps[["sweep", "stream"]].drop_duplicates().itertuples(index=False):
        yield {"name": f"sweep-{sweep}-{stream}", "kind": "sweep", "stream": stream, "sweeps": [sweep]}
