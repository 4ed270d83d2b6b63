"""Which figures a study gets, and saving them."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib

from driftstudy.base.files import slug
from driftstudy.reporting.caveats import stream_caveats
from driftstudy.reporting.figures.style import COLUMN, Drawing, NothingToDrawError, rc_params
from driftstudy.reporting.operating_points import with_operating_points
from driftstudy.reporting.results import Results
from driftstudy.study.schema.outputs import FIGURE_KINDS, FigureEntry

DPI = 200
MOST_CURVES = 12  # Beyond these, the default is a figure per stream. The report's explorer has every curve.
_NO_GLYPH = "No installed font has some characters of its names, which show as boxes. The tables have the names."
# Made without validation, as a name that joins others may be longer than a user's can be.
_entry = FigureEntry.model_construct


def draw_figures(results: Results, folder: Path) -> Iterator[dict[str, Any]]:
    """Saves each figure, and yields what documents need of it. One that is listed but cannot be drawn has no `file`."""
    listed = results.study.figures or []
    for entry in figure_entries(results):
        try:
            yield draw_figure(results, entry, folder)
        except NothingToDrawError as reason:
            if entry in listed:
                yield {"name": entry.name, "caption": f"Not drawn, as {reason}.", "category": "curves", "file": None}


def figure_entries(results: Results) -> list[FigureEntry]:
    """Those that every study gets, unless it lists them itself, and then its own or else the default ones."""
    chosen = list(_default_figures(results)) if results.study.figures is None else results.study.figures
    names, subjects = {slug(entry.name) for entry in chosen}, {(entry.kind, entry.stream) for entry in chosen}
    added = [
        entry
        for entry in _standard_figures(results)
        if slug(entry.name) not in names and (entry.kind, entry.stream) not in subjects
    ]
    return [*added, *chosen]


def draw_figure(results: Results, entry: FigureEntry, folder: Path) -> dict[str, Any]:
    """Saves it as PNG and PDF, and as GIF if it moves. Raises `NothingToDrawError`."""
    if entry.stream and entry.stream not in results.streams:
        raise NothingToDrawError("its stream was omitted")
    stem = slug(entry.name)
    with matplotlib.rc_context(rc_params()), warnings.catch_warnings(record=True) as warned:
        warnings.filterwarnings("always", "Glyph .* missing")
        drawing: Drawing = FIGURE_KINDS[entry.kind].load()(results, entry)
        _save(drawing, folder, stem)
    captions = [entry.caption, drawing.caption]
    if any("Glyph" in str(warning.message) for warning in warned):
        captions.append(_NO_GLYPH)
    of_streams = stream_caveats(results, entry, results.select(entry, ranked_only=not entry.stream))
    return {
        "name": entry.name,
        "caption": " ".join(filter(None, captions)),
        "notes": list(dict.fromkeys([*drawing.notes, *of_streams])),
        "category": drawing.category,
        "file": stem,
        "wide": bool(drawing.figure.get_figwidth() > COLUMN),
        "animated": drawing.save_animation is not None,
        "plot": drawing.plot,
    }


def _save(drawing: Drawing, folder: Path, stem: str) -> None:
    """Lays the figure out once. While it has a layout engine, even an idle one, every saving draws it twice."""
    figure = drawing.figure
    figure.set_dpi(DPI)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    with matplotlib.rc_context({"figure.constrained_layout.use": False}):  # Or saving would give it a new engine.
        figure.set_layout_engine(None)
        figure.savefig(folder / f"{stem}.png", dpi=DPI)
        figure.savefig(folder / f"{stem}.pdf", metadata={"CreationDate": None})
        if drawing.save_animation:
            drawing.save_animation(folder / f"{stem}.gif")


def _standard_figures(results: Results) -> Iterator[FigureEntry]:
    if results.study.published:
        yield _entry(name="agreement", kind="agreement")
    yield _entry(name="differences", kind="differences")
    for stream in results.drift:
        yield _entry(name=f"drift-{stream}", kind="drift", stream=stream)
        yield _entry(name=f"performance-{stream}", kind="performance", stream=stream)


def _default_figures(results: Results) -> Iterator[FigureEntry]:
    """They show the metric that leads the summary. Curves do so where it has any."""
    lead = results.leading_metric
    curved = lead.name if (results.curves["series"] == lead.series).any() else None
    yield _entry(name="availability", kind="availability", metric=lead.name)
    yield _entry(name="critical-difference", kind="critical_difference", metric=lead.name)
    yield _entry(name="budget", kind="budget", metric=lead.name)
    cells = results.scores[["stream", "labels", "labelling"]].drop_duplicates()
    for stream, of_stream in cells.groupby("stream", sort=False):
        if stream not in results.drift:
            yield _entry(name=f"snapshots-{stream}", kind="snapshots", stream=stream)
        for index, (_, labels, labelling) in enumerate(of_stream.itertuples(index=False)):
            kinds = ["curves", "trace"] if index == 0 or len(cells) <= MOST_CURVES else []
            if labelling == "initial":
                kinds += ["animation"] if kinds else ["steps", "animation"]  # The curves show what the steps would.
            for kind in kinds:
                metric = curved if kind == "curves" else None
                yield _entry(name=_name(kind, stream, labels), kind=kind, stream=stream, labels=labels, metric=metric)
    for stream, labels in with_operating_points(results):
        name = _name("precision-recall", stream, labels)
        yield _entry(name=name, kind="precision_recall", stream=stream, labels=labels)
    for sweep, stream in results.sweeps[["sweep", "stream"]].drop_duplicates().itertuples(index=False):
        yield _entry(name=f"sweep-{sweep}-{stream}", kind="sweep", stream=stream, sweeps=[sweep], metric=lead.name)


def _name(kind: str, stream: str, labels: str) -> str:
    return f"{kind}-{stream}-{labels.replace(':', '-').replace('+', '-')}"
