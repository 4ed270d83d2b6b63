"""Tables of scores, sweeps and speed."""

import pandas as pd

from driftstudy.ranking.ranks import LOWER_IS_BETTER
from driftstudy.reporting.comparison import rows_per_second
from driftstudy.reporting.results import DEFAULT_METRIC, METRIC_TITLES, Results, Spec, scope, settings_text
from driftstudy.reporting.tables.table import Table

CHAOTIC = 1.0  # A range over replicates wider than this is shown.
_SPREADS = {
    "time": "mean ± standard deviation of the curve over time, both averaged over replicates",
    "replicates": "mean ± standard deviation over replicates",
    "range": f"median of the replicates, with their range where it exceeds {CHAOTIC:g}",
}


def scores_table(results: Results, spec: Spec) -> Table:
    chosen, metric = results.select(spec), spec.get("metric") or DEFAULT_METRIC
    spread, methods = _spread(spec, metric), list(chosen["method"].unique())
    cells = dict(list(chosen.groupby(["labels", "stream", "method"])))
    rows: list[list[str]] = []
    best = []
    for labels in chosen.sort_index()["labels"].unique():
        for stream in chosen[chosen["labels"] == labels].sort_index()["stream"].unique():
            values = [_cell(cells.get((labels, stream, method)), metric, spread) for method in methods]
            centres = [centre for centre, _ in values if centre is not None]
            top = (min if metric in LOWER_IS_BETTER else max)(centres) if len(centres) > 1 else False
            best += [(len(rows), 2 + j) for j, (centre, _) in enumerate(values) if top is not False and centre == top]
            rows.append([labels, results.stream_title(stream), *(text for _, text in values)])
        rows += [
            [labels, results.stream_title(name), *["omitted"] * len(methods)]
            for name in results.omitted({"where": spec.get("where", {}) | {"labels": [labels]}})
        ]
    caption = f"{_subject(metric)}{scope(spec)}: {_SPREADS[spread]}. The best of each row is bold; that is no test."
    header = ["Labels", "Stream", *map(results.method_title, methods)]
    return Table(caption, header, rows, "scores", results.caveats(spec, chosen), best, text_columns=2, grouped=True)


def sweep_table(results: Results, spec: Spec) -> Table:
    """Settings head the columns where all rows share them, and else precede each score."""
    metric = spec.get("metric") or DEFAULT_METRIC
    spread, chosen = _spread(spec, metric), pd.concat([results.select_sweep(name, spec) for name in spec["sweeps"]])
    lines = {
        key: {setting: _cell(runs, metric, spread)[1] for setting, runs in block.groupby("setting", sort=False)}
        for key, block in chosen.groupby(["sweep", "labels", "stream"], sort=False)
    }
    settings = {tuple(line) for line in lines.values()}
    shared, width = len(settings) == 1, max(map(len, settings), default=0)
    rows = []
    for (name, labels, stream), line in sorted(
        lines.items(), key=lambda item: (spec["sweeps"].index(item[0][0]), item[0][1])
    ):
        cells = [text if shared else f"{setting}: {text}" for setting, text in line.items()]
        rows.append(
            [
                f"{results.sweep(name)['parameter']}, {labels}",
                results.stream_title(stream),
                *cells,
                *[""] * (width - len(cells)),
            ]
        )
    header = ["Swept", "Stream", *(min(settings) if shared else (f"Setting {i + 1}" for i in range(width)))]
    names = " and ".join(dict.fromkeys(results.method_title(results.sweep(name)["method"]) for name in spec["sweeps"]))
    caption = f"{_subject(metric)} of {names} by setting{scope(spec)}: {_SPREADS[spread]}."
    streams = [results.sweep(name)["streams"] for name in spec["sweeps"]]
    covered = {"stream": [stream for names in streams for stream in names]} if all(streams) else {}
    notes = results.caveats({"where": covered | spec.get("where", {})}, chosen) + sweep_notes(results, spec["sweeps"])
    return Table(caption, header, rows, "sensitivity", notes, text_columns=2, grouped=True)


def sweep_notes(results: Results, sweeps: list[str]) -> list[str]:
    changed = dict.fromkeys(settings_text(results.sweep(name)["params"]) for name in sweeps)
    return [f"The sweep ran with {text}." for text in changed if text]


def speed_table(results: Results, spec: Spec) -> Table:
    chosen = results.select(spec)
    methods = list(chosen["method"].unique())
    rates = rows_per_second(results, chosen).groupby([chosen["stream"], chosen["method"]]).median().dropna()
    comparison = results.read("comparison")
    published = comparison[comparison["metric"] == "rows_per_second"].set_index(["stream", "method"])["published"]

    def cell(key: tuple[str, str]) -> str:
        ours = f"{float(f'{rates[key]:.3g}'):,.0f}" if key in rates else "–"
        return f"{ours} (published: {published[key]:g})" if key in published else ours

    rows = [[results.stream_title(s), *(cell((s, m)) for m in methods)] for s in chosen.sort_index()["stream"].unique()]
    caption = "Rows per CPU second in the learner, compiling left out: the median over labellings and replicates."
    return Table(caption, ["Stream", *map(results.method_title, methods)], rows, "cost", results.caveats(spec, chosen))


def _subject(metric: str) -> str:
    title = METRIC_TITLES[metric]
    return title[0].upper() + title[1:] + ("" if metric == "seconds" else " (%)")


def _spread(spec: Spec, metric: str) -> str:
    """Only the accuracy curve's deviation over time is recorded."""
    spread = str(spec.get("spread", "time"))
    return "replicates" if spread == "time" and metric != DEFAULT_METRIC else spread


def _cell(runs: pd.DataFrame | None, metric: str, spread: str) -> tuple[float | None, str]:
    if runs is None or runs[metric].isna().all():
        return None, "declined" if runs is not None and (runs["declined"] != "").any() else "–"
    values = runs[metric].dropna()
    partial = f" ({len(values)} of {len(runs)} runs)" if len(values) < len(runs) else ""
    if spread == "range":
        extent = f" ({values.min():.1f}–{values.max():.1f})" if values.max() - values.min() > CHAOTIC else ""
        return round(values.median(), 2), f"{values.median():.2f}{extent}{partial}"
    deviation, digits = (
        runs["prequential_std"].mean() if spread == "time" else values.std(),
        3 if metric == "seconds" else 1,
    )
    text = f"{values.mean():.{digits}f}" + ("" if pd.isna(deviation) else f" ± {deviation:.{digits}f}")
    return round(values.mean(), digits), text + partial
