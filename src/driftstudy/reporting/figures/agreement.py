"""Our scores against the published ones."""

from matplotlib.figure import Figure

from driftstudy.reporting.figures.style import PAGE, Drawing, NothingToDrawError
from driftstudy.reporting.figures.styles import SLATE, method_looks
from driftstudy.reporting.results import Results
from driftstudy.study.schema.outputs import FigureEntry


def agreement(results: Results, entry: FigureEntry) -> Drawing:
    cells = results.read("comparison").dropna(subset="ours")
    if cells.empty:
        raise NothingToDrawError("no score has a published figure")
    figure, looks = Figure(figsize=(PAGE, 2.4)), method_looks(results)
    axes = figure.subplots()
    for method, own in cells.groupby("method", sort=False):
        axes.scatter(own["published"], own["ours"], color=looks[method]["color"])
    axes.axline((50, 50), slope=1, color=SLATE)
    return Drawing(figure, "Our scores against the published ones.", "summary")
