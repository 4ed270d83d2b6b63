"""The predictions behind a results folder's scores, read from its stored runs."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from driftstudy.base.array_files import stored_facts
from driftstudy.base.arrays import UNLABELLED
from driftstudy.base.errors import Declined, UserError, unknown
from driftstudy.evaluation.decisions import decided
from driftstudy.evaluation.scoring import scored_rows
from driftstudy.reporting.layout import read_provenance
from driftstudy.reporting.predictions import Predicted
from driftstudy.streams.storage import load_replicate
from driftstudy.study.workflow.shelf import Shelf

COLUMNS = ("stream", "labels", "method", "replicate", "truth", "scored")


class StoredPredictions:
    """`wanted` maps `stream`, `labels`, `method` or `replicate` to the values to keep; none keeps all."""

    def __init__(self, folder: Path, wanted: Mapping[str, Collection[Any]]) -> None:
        self._folder, collected = folder, next(folder.glob("work/collect/[!.]*.npz"), None)
        try:
            sources = stored_facts(collected) if collected else []
            listed = [(source, stored_facts(folder / "work" / "run" / f"{source['run']}.npz")) for source in sources]
        except FileNotFoundError:
            listed = []
        runs = [(source, *run) for source, facts in listed for run in zip(facts["runs"], facts["entries"], strict=True)]
        if not runs or not all((folder / "runs" / source["shelf"]).exists() for source, _ in listed):
            raise UserError(f"{folder} holds no stored runs. Run the study first, without from_archive.")
        for key, values in wanted.items():
            known = dict.fromkeys(identity[key] for _, identity, _ in runs)
            if stray := [value for value in values if value not in known]:
                raise unknown("labelling" if key == "labels" else key, stray[0], known)
        self._runs = [run for run in runs if all(not values or run[1][key] in values for key, values in wanted.items())]
        facts = read_provenance(folder)["streams"]
        self.classes = list(dict.fromkeys(name for _, run, _ in self._runs for name in facts[run["stream"]]["classes"]))

    def __iter__(self) -> Iterator[Predicted]:
        """A run that was declined has no rows."""
        for source, identity, entry in self._runs:
            stream = load_replicate(self._folder / "work" / "stream" / f"{source['stream']}.npz", identity["replicate"])
            with closing(Shelf(self._folder / "runs" / source["shelf"])) as shelf, suppress(Declined):
                predictions = decided(run := shelf.load(entry), stream, source["decide"])
                truth = ["" if code == UNLABELLED else stream.classes[code] for code in stream.y.tolist()]
                scored = np.isin(np.arange(len(stream)), scored_rows(stream, run.initial_rows)).tolist()
                yield Predicted(stream, predictions, run.probabilities, identity | {"truth": truth, "scored": scored})
