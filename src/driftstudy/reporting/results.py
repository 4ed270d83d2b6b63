"""A results folder in memory, with the study's settings for reporting it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from driftstudy.drift.findings import Diagnosis
from driftstudy.methods.registry import is_floor
from driftstudy.metrics.balance import leading_metric
from driftstudy.metrics.base import Metric
from driftstudy.metrics.registry import DEFAULT_METRIC, find_metric
from driftstudy.reporting.csv_files import read_csv
from driftstudy.reporting.layout import read_provenance
from driftstudy.reporting.published import read_published
from driftstudy.reporting.record import OmittedStream, StreamFacts, read_drift, read_scores, read_streams
from driftstudy.streams.labelling import Labelling
from driftstudy.streams.stream import selected_values
from driftstudy.study.schema.methods import Sweep
from driftstudy.study.schema.outputs import Selection
from driftstudy.study.schema.study import Study

EVERYTHING = Selection()
CELL = ["stream", "labels", "method"]
# Ranked after the leading metric, unless a study lists its own.
FURTHER_METRICS = ("accuracy", "plain_f_score", "plain_precision", "plain_recall", "prequential_accuracy")


@dataclass
class Results:
    """Each file is read when it is first needed.

    Attributes:
        settings: The resolved `study`, `method_titles`, the `published` files, and perhaps `method_defaults`.
        memo: The comparisons that have been made, so that each is made once.
    """

    folder: Path
    settings: dict[str, Any]
    memo: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def study(self) -> Study:
        return Study.model_validate(self.settings["study"])

    @cached_property
    def provenance(self) -> dict[str, Any]:
        return read_provenance(self.folder)

    @cached_property
    def ran(self) -> Study:
        """What was run. For an archive, this is the study as it then stood."""
        return Study.model_validate(self.provenance["study"])

    @cached_property
    def streams(self) -> dict[str, StreamFacts]:
        return read_streams(self.provenance)

    @cached_property
    def omitted_streams(self) -> dict[str, OmittedStream]:
        return {name: OmittedStream.model_validate(facts) for name, facts in self.provenance["omitted_streams"].items()}

    @cached_property
    def own_metrics(self) -> list[Metric]:
        return [entry.metric() for entry in self.study.own_metrics]

    @cached_property
    def recorded(self) -> set[str]:
        """The columns of scores.csv. An older record lacks some, which are then empty here."""
        return set(pd.read_csv(self.folder / "scores.csv", nrows=0, encoding="utf-8-sig"))

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self._read_scores("scores.csv")

    @cached_property
    def sweeps(self) -> pd.DataFrame:
        return self._read_scores("sweeps.csv")

    @cached_property
    def periods(self) -> pd.DataFrame:
        return self._read_scores("periods.csv")

    @cached_property
    def stretches(self) -> pd.DataFrame:
        return self._read_scores("stretches.parquet")

    @cached_property
    def curves(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / "curves.parquet")

    @cached_property
    def drift(self) -> dict[str, dict[str, Any]]:
        return read_drift(self.folder)

    @cached_property
    def diagnoses(self) -> dict[str, Diagnosis]:
        return {name: Diagnosis.from_dict(stored) for name, stored in self.drift.items()}

    @cached_property
    def published(self) -> dict[str, pd.DataFrame]:
        return read_published(self.settings["published"], [metric.name for metric in self.own_metrics])

    @cached_property
    def floors(self) -> list[str]:
        """The study's methods that any useful one must beat."""
        return [method.name for method in self.study.methods if is_floor(method.method)]

    @cached_property
    def leading_metric(self) -> Metric:
        """The one that the findings judge by: the study's first, or the one that fits its streams."""
        if self.study.ranking.metrics:
            return self.metric(self.study.ranking.metrics[0])
        runs = self.select(ranked_only=True).dropna(subset="accuracy")
        streams = [
            (list(facts.class_counts.values()), facts.classes.index(facts.positive) if facts.positive else 0)
            for facts in self.streams.values()
        ]
        probabilities = runs.loc[~runs["method"].isin(self.floors), "average_precision"].notna().all()
        is_built_in = all(metric.name != "cost" for metric in self.own_metrics)
        costs = is_built_in and len(runs) > 0 and runs["cost"].notna().all()
        return self.metric(leading_metric(streams, bool(probabilities), bool(costs)))

    @cached_property
    def ranked_metrics(self) -> list[Metric]:
        """The leading one is first."""
        names = [self.leading_metric.name]
        if any(facts.imbalanced for facts in self.streams.values()):
            names.append("balanced_accuracy")
        names += [name for name in FURTHER_METRICS if self.scores[name].notna().any()]
        return [self.metric(name) for name in dict.fromkeys(self.study.ranking.metrics or names)]

    @cached_property
    def latex_titles(self) -> dict[str, str]:
        """The LaTeX that the study gives in place of some titles."""
        titles = {self.method_title(entry.name): entry.latex_title for entry in self.study.methods}
        titles |= {self.stream_title(entry.name): entry.latex_title for entry in self.study.streams}
        return {title: latex for title, latex in titles.items() if latex}

    def read(self, name: str) -> pd.DataFrame:
        return read_csv(self.folder / f"{name}.csv", [metric.name for metric in self.own_metrics])

    def metric(self, name: str | None) -> Metric:
        return find_metric(name or DEFAULT_METRIC, self.own_metrics)

    def method_title(self, name: str) -> str:
        return str(self.settings["method_titles"].get(name, name))

    def stream_title(self, name: str) -> str:
        facts = self.streams.get(name) or self.omitted_streams.get(name)
        return facts.title if facts else name

    def labels_title(self, spec: str) -> str:
        return self.study.label_titles.get(spec) or Labelling.parse(spec).title

    def sweep(self, name: str) -> Sweep:
        return next(sweep for sweep in self.study.sweeps if sweep.name == name)

    def select(self, selection: Selection = EVERYTHING, ranked_only: bool = False) -> pd.DataFrame:
        """The chosen scores, in the study's order of streams and the selection's order of methods."""
        methods = selection.methods or [m.name for m in self.study.methods if m.ranked or not ranked_only]
        filters = selection.filters() | {"method": [*methods, *selection.stand_ins.values()]}
        rows = matching(self.scores, filters)
        if selection.stand_ins:
            rows = with_stand_ins(rows, selection.stand_ins)
            rows = rows[rows["method"].isin(methods)]
        return rows.iloc[np.argsort([methods.index(name) for name in rows["method"].tolist()], kind="stable")]

    def select_sweep(self, name: str, selection: Selection) -> pd.DataFrame:
        return matching(self.sweeps[self.sweeps["sweep"] == name], selection.filters())

    def omitted(self, selection: Selection) -> list[str]:
        """The omitted streams that the selection would have taken."""
        planned = pd.DataFrame(
            facts.model_dump()
            | {"stream": name, "labels": labels, "labelling": Labelling.parse(labels).columns()["labelling"]}
            for name, facts in self.omitted_streams.items()
            for labels in self._planned_labels(name)
        )
        filters = {column: values for column, values in selection.filters().items() if column in planned}
        return list(matching(planned, filters)["stream"].unique()) if len(planned) else []

    def _planned_labels(self, stream: str) -> set[str]:
        """Every labelling that was run, but for those of extra runs that leave this stream out."""
        extras = self.ran.extra_runs
        elsewhere = {labels for run in extras if stream not in (run.streams or [stream]) for labels in run.labels}
        return set(self.scores["labels"]) - (elsewhere - set(self.ran.labels))

    def _read_scores(self, file: str) -> pd.DataFrame:
        return read_scores(self.folder, file, [metric.name for metric in self.own_metrics])


def with_stand_ins(rows: pd.DataFrame, stand_ins: Mapping[str, str]) -> pd.DataFrame:
    """Wherever a method's stand-in ran, its rows take the method's place and name. `ran_as` keeps the true name."""
    rows = rows.assign(ran_as=rows["method"])
    for method, stand_in in stand_ins.items():
        standing = rows[rows["method"] == stand_in].assign(method=method)
        replaced = pd.MultiIndex.from_frame(rows[CELL]).isin(pd.MultiIndex.from_frame(standing[CELL]))
        rows = pd.concat([rows[~replaced & (rows["method"] != stand_in)], standing]).sort_index()
    return rows


def parts_of(rows: pd.DataFrame, parts: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    """The rows of `periods` or `stretches` that belong to these chosen scores, and have a value."""
    cells = rows[CELL].assign(ran_as=rows.get("ran_as", rows["method"])).drop_duplicates()
    scored = parts.filter([*CELL, "period", "stretch", metric.name]).dropna(subset=metric.name)
    return cells.merge(scored.rename(columns={"method": "ran_as"}))


def matching(rows: pd.DataFrame, filters: Mapping[str, list[Any]]) -> pd.DataFrame:
    chosen = np.ones(len(rows), dtype=bool)
    for column, values in filters.items():
        chosen &= rows[column].isin(selected_values(column, values)).to_numpy()
    return rows[chosen]


def in_order(rows: pd.DataFrame, column: str) -> list[Any]:
    """The values of a column, in the study's order."""
    return list(rows.sort_index()[column].dropna().unique())
