"""Which figures a study gets, and saving them."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib

from driftstudy.base.files import slug
from driftstudy.reporting.caveats import stream_caveats
from driftstudy.reporting.figures.style import COLUMN, Drawing, NothingToDrawError, rc_params
from driftstudy.reporting.results import Results
from driftstudy.study.schema.outputs import FIGURE_KINDS, FigureEntry

_NO_GLYPH = "No installed font has some characters of its names, which show as boxes. The tables have the names."


def draw_figures(results: Results, folder: Path) -> Iterator[dict[str, Any]]:
    """Yields what documents need of each figure. One that the study lists but cannot have gets no `file`."""
    listed = results.study.figures
    drawn = {entry.stream for entry in listed or [] if entry.kind == "drift"}
    of_drift = (
        FigureEntry.model_construct(name=f"drift-{s}", kind="drift", stream=s) for s in results.drift if s not in drawn
    )
    for entry in [*(_default_figures(results) if listed is None else listed), *of_drift]:
        try:
            if entry.stream and entry.stream not in results.streams:
                raise NothingToDrawError("its stream was omitted")
            with matplotlib.rc_context(rc_params()), warnings.catch_warnings(record=True) as warned:
                warnings.filterwarnings("always", "Glyph .* missing")
                figure = _save(results, entry, FIGURE_KINDS[entry.kind].load()(results, entry), folder)
        except NothingToDrawError as reason:
            if entry in (listed or []):
                yield {"name": entry.name, "caption": f"Not drawn, as {reason}.", "category": "curves", "file": None}
            continue
        if any("Glyph" in str(warning.message) for warning in warned):
            figure["caption"] += f" {_NO_GLYPH}"
        yield figure


def _save(results: Results, entry: FigureEntry, drawing: Drawing, folder: Path) -> dict[str, Any]:
    figure, stem = drawing.figure, slug(entry.name)
    of_streams = stream_caveats(results, entry, results.select(entry, ranked_only=not entry.stream))
    figure.savefig(folder / f"{stem}.png", dpi=200)
    figure.set_layout_engine("none")  # Laying out once is enough, and keeps an animation's frames still.
    figure.savefig(folder / f"{stem}.pdf", metadata={"CreationDate": None})
    if drawing.save_animation:
        drawing.save_animation(folder / f"{stem}.gif")
    return {
        "name": entry.name,
        "caption": " ".join(filter(None, [entry.caption, drawing.caption])),
        "notes": list(dict.fromkeys([*drawing.notes, *of_streams])),
        "category": drawing.category,
        "file": stem,
        "wide": bool(figure.get_figwidth() > 1.1 * COLUMN),
        "animated": drawing.save_animation is not None,
    }


def _default_figures(results: Results) -> Iterator[FigureEntry]:
    """They show the metric that leads the summary; curves do so where it has any."""
    entry, lead = FigureEntry.model_construct, results.ranked_metrics[0]
    curved = lead.name if (results.curves["series"] == lead.series).any() else None
    yield entry(name="availability", kind="availability", metric=lead.name)
    yield entry(name="critical-difference", kind="critical_difference", metric=lead.name)
    yield entry(name="budget", kind="budget", metric=lead.name)
    for stream, scores in results.scores.groupby("stream", sort=False):
        if stream not in results.drift:
            yield entry(name=f"snapshots-{stream}", kind="snapshots", stream=stream)
        for (labels, labelling), _ in scores.groupby(["labels", "labelling"], sort=False):
            for kind in ("curves", "trace", *(("steps", "animation") if labelling == "initial" else ())):
                name = f"{kind}-{stream}-{labels.replace(':', '-').replace('+', '-')}"
                yield entry(
                    name=name, kind=kind, stream=stream, labels=labels, metric=curved if kind == "curves" else None
                )
    for sweep, stream in results.sweeps[["sweep", "stream"]].drop_duplicates().itertuples(index=False):
        yield entry(name=f"sweep-{sweep}-{stream}", kind="sweep", stream=stream, sweeps=[sweep], metric=lead.name)
