"""A results folder in memory, with the study's settings for reporting it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from driftstudy.ranking.ranks import Ranking, rank
from driftstudy.reporting.csv_files import read_csv
from driftstudy.reporting.record import read_provenance

DEFAULT_METRIC = "prequential_accuracy"
METRIC_TITLES = {
    "prequential_accuracy": "prequential accuracy",
    "accuracy": "accuracy",
    "accuracy_with_first_batch": "mean accuracy over full batches, the first included",
    "f_score": "prequential F-score",
    "precision": "prequential precision",
    "recall": "prequential recall",
    "kappa": "prequential kappa",
    "seconds": "CPU seconds",
}
Spec = Mapping[str, Any]


@dataclass
class Results:
    """A `spec` argument is an entry of the study file that may have `where`, `methods` and `stream`."""

    folder: Path
    settings: dict[str, Any]

    @property
    def study(self) -> dict[str, Any]:
        study: dict[str, Any] = self.settings["study"]
        return study

    @cached_property
    def provenance(self) -> dict[str, Any]:
        return read_provenance(self.folder)

    @property
    def streams(self) -> dict[str, dict[str, Any]]:
        streams: dict[str, dict[str, Any]] = self.provenance["streams"]
        return streams

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self.read("scores")

    @cached_property
    def sweeps(self) -> pd.DataFrame:
        return self.read("sweeps")

    @cached_property
    def curves(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / "curves.parquet")

    def read(self, name: str) -> pd.DataFrame:
        return read_csv(self.folder / f"{name}.csv")

    def method_title(self, name: str) -> str:
        return str(self.settings["method_titles"].get(name, name))

    def stream_title(self, name: str) -> str:
        return str((self.streams | self.provenance["omitted_streams"]).get(name, {}).get("title", name))

    def sweep(self, name: str) -> dict[str, Any]:
        return next(sweep for sweep in self.study["sweeps"] if sweep["name"] == name)

    def select(self, spec: Spec, ranked_only: bool = False) -> pd.DataFrame:
        """The chosen scores, in the study's order of streams and the spec's order of methods."""
        methods = spec.get("methods") or [m["name"] for m in self.study["methods"] if m["ranked"] or not ranked_only]
        rows = matching(self.scores, spec)
        rows = rows[rows["method"].isin(methods)]
        return rows.sort_values("method", key=lambda names: names.map(methods.index), kind="stable")

    def select_sweep(self, name: str, spec: Spec) -> pd.DataFrame:
        return matching(self.sweeps[self.sweeps["sweep"] == name], spec)

    def rank(self, rows: pd.DataFrame, metric: str) -> Ranking | None:
        design = self.study["ranking"]
        if rows[metric].isna().all():
            return None
        return rank(rows, metric, design["alpha"], design["blocks"], design["test"])

    def omitted(self, spec: Spec) -> list[str]:
        """The omitted streams that the spec would have taken."""
        where = {**spec.get("where", {}), **({"stream": [spec["stream"]]} if spec.get("stream") else {})}
        cells = [
            facts | {"stream": name, "labels": labels, "labelling": re.split("[:+]", labels)[0]}
            for name, facts in self.provenance["omitted_streams"].items()
            for labels in self._planned_labels(name)
        ]
        chosen = (cell for cell in cells if all(cell[key] in values for key, values in where.items() if key in cell))
        return list(dict.fromkeys(cell["stream"] for cell in chosen))

    def _planned_labels(self, stream: str) -> set[str]:
        """Every labelling that was run, but for those of extra runs that leave this stream out."""
        extras = self.provenance["study"]["extra_runs"]
        elsewhere = {labels for run in extras if stream not in (run["streams"] or [stream]) for labels in run["labels"]}
        return set(self.scores["labels"]) - (elsewhere - set(self.provenance["study"]["labels"]))

    def stream_caveats(self, spec: Spec, rows: pd.DataFrame) -> list[str]:
        omitted = ", ".join(self.stream_title(name) for name in self.omitted(spec))
        notes = [
            f"{self.stream_title(s)}. {note}" for s in rows["stream"].unique() if (note := self.streams[s]["note"])
        ]
        return [f"Omitted, as the data were not available: {omitted}."] * bool(omitted) + notes

    def caveats(self, spec: Spec, rows: pd.DataFrame) -> list[str]:
        """All that a reader must be told about these scores."""
        notes = self.stream_caveats(spec, rows)
        declined = rows[rows["declined"] != ""].drop_duplicates(["method", "declined"])
        notes += [
            f"{self.method_title(row.method)} declined: {row.declined.rstrip('.')}." for row in declined.itertuples()
        ]
        for (method, caveat), runs in rows[rows["caveat"] != ""].groupby(["method", "caveat"], sort=False):
            streams = ", ".join(map(self.stream_title, runs["stream"].unique()))
            notes.append(f"{self.method_title(str(method))} warned on {streams}: {str(caveat).rstrip('.')}.")
        ran = self.provenance["study"]
        tuned = [method for method in ran["methods"] if method["tune"] and method["name"] in set(rows["method"])]
        if tuned and ran["tuning"]["oracle"]:
            names = ", ".join(self.method_title(method["name"]) for method in tuned)
            notes.append(f"Tuned with an oracle, which scores trials on hidden labels too: {names}.")
        return notes + ["Made from archived scores."] * bool(self.provenance.get("from_archive"))


def matching(rows: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    where = {**spec.get("where", {}), **{key: [spec[key]] for key in ("stream", "labels") if spec.get(key)}}
    for column, values in where.items():
        rows = rows[rows[column].isin(values)]
    return rows


def group_title(column: str, value: Any) -> str:
    if column == "label_share":
        return f"{100 * value:g}%"
    return f"delay {value:g}" if column == "delay" else str(value)


def scope(spec: Spec) -> str:
    """The spec's `where` in words, to follow a caption's subject."""
    parts = [
        f"{column.replace('_', ' ')}: {', '.join(group_title(column, value) for value in values)}"
        for column, values in spec.get("where", {}).items()
    ]
    return f" ({'; '.join(parts)})" if parts else ""


def settings_text(params: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name} = {value:.3g}" if isinstance(value, float) else f"{name} = {value}" for name, value in params.items()
    )
