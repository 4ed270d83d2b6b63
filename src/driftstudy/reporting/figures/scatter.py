"""Pictures of a stream's rows: snapshots of the moving classes, and an animation of truth beside prediction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from driftstudy.reporting.figures.lines import series
from driftstudy.reporting.figures.style import COLOURS, COLUMN, MARKERS, Drawing, NothingToDrawError, add_legend
from driftstudy.reporting.results import Results
from driftstudy.study.schema.outputs import FigureEntry

MOST_PANELS = 3  # Methods beside the truth.
SNAPSHOTS, SNAPSHOTS_ABREAST = 6, 3
CLEAR_MOVE = 3  # In standard errors. A class whose mean moves less gets no arrow.
ARROW_LENGTH = 0.2  # As a share of the panel.
GIF_DPI, FRAME_MILLISECONDS = 110, 200
PALETTE_FRAMES = 4


@dataclass(frozen=True)
class Animation:
    """`show` sets the `moving` artists to a step.

    Only those are redrawn. Matplotlib's own writer draws the whole figure for each frame, and is nine times slower.
    """

    show: Callable[[int], None]
    steps: Sequence[int]
    moving: Sequence[Artist]

    def save(self, figure: Figure, path: Path) -> None:
        figure.set_dpi(GIF_DPI)
        canvas = FigureCanvasAgg(figure)
        for artist in self.moving:
            artist.set_animated(True)
        canvas.draw()
        background, frames = canvas.copy_from_bbox(figure.bbox), []
        for step in self.steps:
            canvas.restore_region(background)
            self.show(step)
            for artist in self.moving:
                figure.draw_artist(artist)
            frames.append(np.asarray(canvas.buffer_rgba())[..., :3].copy())
        # One palette serves all, as finding one for each frame takes longer than drawing it.
        palette = Image.fromarray(np.vstack(frames[:: ceil(len(frames) / PALETTE_FRAMES)])).quantize()
        first, *later = (Image.fromarray(f).quantize(palette=palette, dither=Image.Dither.NONE) for f in frames)
        first.save(path, save_all=True, append_images=later, duration=FRAME_MILLISECONDS, loop=0, optimize=False)


def snapshots(results: Results, entry: FigureEntry) -> Drawing:
    """The rows of the steps that the entry names, or else of evenly spaced ones."""
    samples, facts = _samples(results, entry), results.streams[str(entry.stream)]
    if samples.empty:
        raise NothingToDrawError
    available = samples["step"].unique()
    spaced = available[np.unique(np.linspace(0, len(available) - 1, SNAPSHOTS).astype(int))]
    shown = [step for step in entry.steps or spaced if step in available]
    if not shown:
        raise NothingToDrawError
    rows = ceil(len(shown) / SNAPSHOTS_ABREAST)
    figure = Figure(figsize=(COLUMN, 0.3 + 1.2 * rows))
    panels, handles = figure.subplots(rows, SNAPSHOTS_ABREAST, sharex=True, sharey=True, squeeze=False).ravel(), []
    for axes, step in zip(panels, shown, strict=False):
        now = samples[samples["step"] == step]
        handles = _layers(axes, samples, facts.classes)
        _place(handles, now, now["truth"])
        axes.set_title(f"Step {step}")
        later = available[available > step]
        if len(later):
            _arrows(axes, now, samples[samples["step"] == later[0]])
    for axes in panels[len(shown) :]:
        axes.set_visible(False)
    add_legend(figure, handles, [f"class {name}" for name in facts.classes])
    sample = "a sample of each batch in its first two features" if facts.features > 2 else "a sample of each batch"
    caption = f"{facts.title} at {len(shown)} steps: {sample}. Arrows show where each class's mean moves next."
    return Drawing(figure, caption, "setup")


def animation(results: Results, entry: FigureEntry) -> Drawing:
    """The true classes beside the predicted ones, step by step. The still picture is of the last step."""
    samples, facts = _samples(results, entry), results.streams[str(entry.stream)]
    predicted = series(results, entry, "prediction")
    if samples.empty or predicted.empty or facts.features != 2:
        raise NothingToDrawError
    columns = {"Truth": samples["truth"]}
    for method in _panel_methods(results, entry, predicted):
        by_row = predicted[predicted["method"] == method].set_index("x")["value"]
        columns[results.method_title(method)] = samples["row"].map(by_row)
    figure = Figure(figsize=(1.8 * len(columns), 2.0))
    panels = figure.subplots(1, len(columns), sharex=True, sharey=True)
    layers = [_layers(axes, samples, facts.classes) for axes in panels]
    steps = samples["step"].unique()[1:] if samples["step"].nunique() > 1 else samples["step"].unique()

    def show(step: int) -> None:
        now = samples[samples["step"] == step]
        for axes, handles, (title, labels) in zip(panels, layers, columns.items(), strict=True):
            _place(handles, now, labels[now.index])
            axes.set_title(f"Truth at step {step}" if labels is columns["Truth"] else title)

    show(steps[-1])
    add_legend(figure, layers[0], [f"class {name}" for name in facts.classes])
    labels = results.labels_title(predicted["labels"].iloc[0])
    caption = f"Truth beside prediction on {facts.title} ({labels}), in the first replicate."
    moving = [panels[0].title, *(layer for handles in layers for layer in handles)]
    return Drawing(figure, caption, "curves", save_animation=partial(Animation(show, list(steps), moving).save, figure))


def _panel_methods(results: Results, entry: FigureEntry, predicted: pd.DataFrame) -> list[str]:
    """The first of the methods that the figure names; if it names none, the most accurate."""
    if entry.methods:
        return list(predicted["method"].unique())[:MOST_PANELS]
    scores = results.scores.merge(predicted[["stream", "labels", "method"]].drop_duplicates())
    return list(scores.groupby("method")["accuracy"].mean().nlargest(MOST_PANELS).index)


def _samples(results: Results, entry: FigureEntry) -> pd.DataFrame:
    samples = pd.read_parquet(results.folder / "samples.parquet")
    samples = samples[samples["stream"] == entry.stream]
    batch = results.streams[str(entry.stream)].batch
    return samples.assign(step=samples["row"] // (batch if isinstance(batch, int) else 1) + 1)


def _layers(axes: Axes, samples: pd.DataFrame, classes: list[str]) -> list[Any]:
    """An empty layer of points for each class, on axes that fit the whole stream."""
    axes.update_datalim(samples[["x1", "x2"]].to_numpy())
    axes.autoscale_view()
    axes.tick_params(labelsize=6, length=2)
    styles: Any = (
        {"color": COLOURS[code % len(COLOURS)], "marker": MARKERS[code % len(MARKERS)]} for code in range(len(classes))
    )
    return [axes.plot([], [], linestyle="", markersize=2, markeredgewidth=0, **style)[0] for style in styles]


def _place(layers: list[Any], rows: pd.DataFrame, labels: pd.Series) -> None:
    for code, layer in enumerate(layers):
        layer.set_data(rows["x1"][labels == code], rows["x2"][labels == code])


def _arrows(axes: Axes, now: pd.DataFrame, later: pd.DataFrame) -> None:
    start, end = (rows.groupby("truth")[["x1", "x2"]] for rows in (now, later))
    moves, errors = (end.mean() - start.mean()).dropna(), np.hypot(start.sem(), end.sem())
    extent = np.array([np.ptp(axes.get_xlim()), np.ptp(axes.get_ylim())])
    for code, move in moves.iterrows():
        if code >= 0 and np.hypot(*(move / errors.loc[code])) > CLEAR_MOVE:
            tail = start.mean().loc[code].to_numpy()
            head = tail + ARROW_LENGTH * move.to_numpy() / np.hypot(*(move / extent))
            style = {"arrowstyle": "->", "linewidth": 0.9, "shrinkA": 0, "shrinkB": 0}
            axes.annotate("", xy=tuple(head), xytext=tuple(tail), arrowprops=style)
