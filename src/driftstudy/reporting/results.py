"""A results folder in memory, with the study's settings for reporting it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from driftstudy.drift.findings import Diagnosis
from driftstudy.methods.registry import is_floor
from driftstudy.metrics.base import Metric
from driftstudy.metrics.custom import own_metric
from driftstudy.metrics.registry import DEFAULT_METRIC, METRICS, TEXT_COLUMNS, find_metric
from driftstudy.reporting.csv_files import read_csv
from driftstudy.reporting.facts import ComputingKeys, OmittedStream, StreamFacts, StudyKeys, SweepKeys
from driftstudy.reporting.layout import read_provenance
from driftstudy.reporting.published import read_published
from driftstudy.streams.labelling import Labelling
from driftstudy.streams.stream import selected_values
from driftstudy.study.schema.outputs import USUAL_METRICS, Selection

EVERYTHING = Selection()


@dataclass
class Results:
    """`settings` holds the resolved `study`, `method_titles`, the `published` files, and perhaps `method_defaults`."""

    folder: Path
    settings: dict[str, Any]

    @cached_property
    def study(self) -> StudyKeys:
        return StudyKeys.model_validate(self.settings["study"])

    @cached_property
    def provenance(self) -> dict[str, Any]:
        return read_provenance(self.folder)

    @cached_property
    def ran(self) -> ComputingKeys:
        return ComputingKeys.model_validate(self.provenance["study"])

    @cached_property
    def streams(self) -> dict[str, StreamFacts]:
        streams = {name: StreamFacts.model_validate(facts) for name, facts in self.provenance["streams"].items()}
        of_clusters = {entry.name for entry in self.ran.streams if entry.clusters}
        for name, facts in streams.items():
            if facts.generated is None:
                facts.generated = bool(facts.concepts) or name in of_clusters
        return streams

    @cached_property
    def omitted_streams(self) -> dict[str, OmittedStream]:
        return {name: OmittedStream.model_validate(facts) for name, facts in self.provenance["omitted_streams"].items()}

    @cached_property
    def own_metrics(self) -> list[Metric]:
        return [own_metric(**entry) for entry in self.study.own_metrics]

    @cached_property
    def recorded(self) -> set[str]:
        """The columns of scores.csv. An older record lacks some, which are then empty here."""
        return set(pd.read_csv(self.folder / "scores.csv", nrows=0, encoding="utf-8-sig"))

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self._read_scores("scores")

    @cached_property
    def sweeps(self) -> pd.DataFrame:
        return self._read_scores("sweeps")

    @cached_property
    def periods(self) -> pd.DataFrame | None:
        """None for a record in format 1."""
        return self._read_scores("periods") if (self.folder / "periods.csv").exists() else None

    @cached_property
    def curves(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / "curves.parquet")

    @cached_property
    def drift(self) -> dict[str, dict[str, Any]]:
        """drift.json by stream. A record in format 1 has none."""
        file = self.folder / "drift.json"
        return {entry["stream"]: entry for entry in json.loads(file.read_bytes())} if file.exists() else {}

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
    def ranked_metrics(self) -> list[Metric]:
        """The first leads the summary. Unless the study chose, rare classes put measures first that notice them."""
        names = self.study.ranking.metrics or [*self._rare_class_metrics(), *USUAL_METRICS]
        return [self.metric(name) for name in names]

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

    def sweep(self, name: str) -> SweepKeys:
        return next(sweep for sweep in self.study.sweeps if sweep.name == name)

    def select(self, selection: Selection = EVERYTHING, ranked_only: bool = False) -> pd.DataFrame:
        """The chosen scores, in the study's order of streams and the selection's order of methods."""
        methods = selection.methods or [m.name for m in self.study.methods if m.ranked or not ranked_only]
        rows = matching(self.scores, selection.filters())
        rows = rows[rows["method"].isin(methods)]
        return rows.sort_values("method", key=lambda names: names.map(methods.index), kind="stable")

    def select_sweep(self, name: str, selection: Selection) -> pd.DataFrame:
        return matching(self.sweeps[self.sweeps["sweep"] == name], selection.filters())

    def omitted(self, selection: Selection) -> list[str]:
        """The omitted streams that the selection would have taken."""
        planned = pd.DataFrame(
            facts.model_dump() | {"stream": name, "labels": labels, "labelling": re.split("[:+]", labels)[0]}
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

    def _read_scores(self, name: str) -> pd.DataFrame:
        table = self.read(name)
        numbers = dict.fromkeys([*METRICS, *(metric.name for metric in self.own_metrics)], float("nan"))
        blanks = numbers | dict.fromkeys([*TEXT_COLUMNS, "delay_time", "mature"], "")
        return table.assign(**{column: blank for column, blank in blanks.items() if column not in table})

    def _rare_class_metrics(self) -> list[str]:
        """Average precision needs every method's probabilities, and says little of a common positive class."""
        imbalanced = [facts for facts in self.streams.values() if facts.imbalanced]
        if not imbalanced:
            return []
        runs = self.select(ranked_only=True).dropna(subset="accuracy")
        fits = runs["average_precision"].notna().all() and all(f.positive != next(iter(f.shares)) for f in imbalanced)
        return ["average_precision"] * bool(fits) + ["balanced_accuracy"]


def matching(rows: pd.DataFrame, filters: Mapping[str, list[Any]]) -> pd.DataFrame:
    for column, values in filters.items():
        rows = rows[rows[column].isin(selected_values(column, values))]
    return rows


def in_order(rows: pd.DataFrame, column: str) -> list[Any]:
    """The values of a column, in the study's order."""
    return list(rows.sort_index()[column].dropna().unique())
