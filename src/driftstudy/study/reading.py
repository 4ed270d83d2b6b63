"""A study as it is run: the keys of its files, and those that it takes over from the archive that it is `against`."""

import csv
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field

from driftstudy.base.errors import UserError, unknown
from driftstudy.base.validation import Count, Keys, Name, listed, validated
from driftstudy.reporting.layout import read_provenance
from driftstudy.streams.labelling import Labelling, with_delay
from driftstudy.streams.stream import selected_values
from driftstudy.study.locations import archives, find_archive
from driftstudy.study.overwrite import recorded_study
from driftstudy.study.schema.common import Delay, Labels
from driftstudy.study.schema.files import layered_keys, merged
from driftstudy.study.schema.methods import MethodEntry
from driftstudy.study.schema.streams import StreamEntry
from driftstudy.study.schema.study import Study
from driftstudy.study.specs import grouping_columns

Cell = tuple[str, str, str]  # A stream, a labelling and a method.
_TITLES = ("title", "latex_title")


def read_study(files: Sequence[Any], overrides: Mapping[str, Any]) -> Study:
    """Later files, and then the --config `overrides`, are laid over the first, which gives the default name."""
    return study_of(layered_keys(files, overrides), str(files[0]))


def study_of(keys: Mapping[str, Any], source: str) -> Study:
    """With `against`, the archive's methods follow the study's own, marked as `archived`.

    >>> study = study_of({"name": "mine", "against": "level-iw", "streams": "1CDT", "methods": "relay"}, "mine.yaml")
    >>> study.labels, [(method.name, method.archived) for method in study.methods[:2]]
    (['initial'], [('relay', False), ('level_iw', True)])
    """
    if keys.get("against") is None:
        return validated(Study, keys, source)
    own = validated(_OwnKeys, keys, source)
    try:
        rivals = _Rivals(own.against)
        joined = rivals.joined_by(own, keys)
    except UserError as error:
        raise UserError(f"{source}: {error}") from None
    study = validated(Study, joined, source)
    if refusal := rivals.refusal_to_pair(study):
        raise UserError(f"{source}: {refusal}")
    return study


class _OwnKeys(Keys):
    """Those that choose what is taken from the archive. The rest are checked once that has been added."""

    model_config = ConfigDict(extra="allow")

    against: Name
    methods: Annotated[list[MethodEntry], BeforeValidator(listed), Field(min_length=1)]
    streams: Annotated[list[Any], BeforeValidator(listed), Field(min_length=1)] | None = None
    labels: Labels | None = None
    delays: Annotated[list[Delay], BeforeValidator(listed), Field(min_length=1)] | None = None
    replicates: Count | None = None


class _Rivals:
    """The ranked methods of an archived study. Its others are readings and ablations, which only it has a use for."""

    def __init__(self, name: str) -> None:
        if name not in archives():
            raise unknown("archived study", name, archives())
        archive = find_archive(name)
        provenance = read_provenance(archive)
        self.name, self.study, self.facts = name, recorded_study(provenance), provenance["streams"]
        self.methods = [method for method in self.study.methods if method.ranked]
        ranked = {method.name for method in self.methods}
        with (archive / "scores.csv").open(encoding="utf-8-sig", newline="") as file:
            rows = [row for row in csv.DictReader(file) if row["method"] in ranked]
        if not rows:
            raise UserError(f"The archive {archive} has no score of a ranked method to compare with.")
        self.cells: set[Cell] = {(row["stream"], row["labels"], row["method"]) for row in rows}
        self.labels = list(dict.fromkeys(row["labels"] for row in rows))
        self.replicates = 1 + max(int(row["replicate"]) for row in rows)

    def joined_by(self, own: _OwnKeys, keys: Mapping[str, Any]) -> dict[str, Any]:
        """It may be given its own result, as when a bundle has written that out."""
        theirs = self.study
        streams = self._streams(own.streams)
        names, labels = [stream["name"] for stream in streams], self._labels(own)
        usual = self.replicates if own.replicates is None else own.replicates
        methods = [m.model_copy(update={"replicates": m.replicates or usual}) for m in own.methods if not m.archived]
        archived = [entry for method in self.methods if (entry := self._narrowed(method, names, labels))]
        if not methods or not archived:
            raise UserError("It needs a method of its own, and streams and labels under which the archive has scores.")
        taken = {entry["name"].casefold() for entry in archived}
        if clash := next((method.name for method in methods if method.name.casefold() in taken), None):
            raise UserError(
                f"The archive {self.name} has a method called {clash!r}, whose scores are taken over. "
                f"To run your own as well, give it another `name`."
            )
        if max(method.replicates or 0 for method in methods) > self.replicates:
            raise UserError(self._unpaired(f"has {self.replicates} replicate(s), so further ones have no partner"))
        note = (
            f"The scores of {', '.join(method['title'] or method['name'] for method in archived)} are those of the "
            f"archived study {self.name}, on the same rows and labels. Their times are from its machine."
        )
        inherited = {
            **theirs.model_dump(mode="json", include={"seed", "fading", "batch", "tuning", "label_titles"}),
            "omit_unavailable": [name for name in theirs.omit_unavailable or () if name in names] or None,
            "ranking": self._ranking(names, labels),
        }
        return dict(merged(inherited, keys)) | {
            "notes": list(dict.fromkeys(map(str, [*listed(keys.get("notes", [])), note, *theirs.notes]))),
            "replicates": theirs.replicates,
            "streams": streams,
            "labels": labels,
            "delays": [0],
            "methods": [*(method.model_dump(mode="json") for method in methods), *archived],
        }

    def refusal_to_pair(self, study: Study) -> str:
        if study.name.casefold() == self.name.casefold():
            return f"A study cannot be against itself. Give this one another `name` than {self.name!r}."
        shared = ["seed", "fading", "batch"]
        if any(method.tune for method in study.methods if method.archived):
            shared.append("tuning")
        for key in shared:
            if getattr(study, key) != getattr(self.study, key):
                return self._unpaired(f"was computed with another `{key}`")
        if stray := [spec for spec in study.all_labellings() if spec not in study.labels]:
            return self._unpaired(f"is met under {', '.join(study.labels)}, which leaves out {stray[0]}")
        return ""

    def _unpaired(self, cause: str) -> str:
        return (
            f"The archive {self.name} {cause}, and the comparison would not be paired. Remove what differs, or remove "
            "`against` and list the rivals under `methods`."
        )

    def _streams(self, chosen: list[Any] | None) -> list[dict[str, Any]]:
        """A stream is chosen by its name. Any other key but a title must be what the archive has."""
        scored = {stream for stream, _, _ in self.cells}
        known = {entry.name: entry.model_dump(mode="json") for entry in self.study.streams if entry.name in scored}
        by_folded_name, streams = {name.casefold(): entry for name, entry in known.items()}, []
        for entry in chosen or known:
            given = dict(entry) if isinstance(entry, Mapping) else {"name": entry}
            name = str(given.pop("name", ""))
            if name.casefold() not in by_folded_name:
                raise unknown(f"stream of the archive {self.name}:", name, known)
            theirs = by_folded_name[name.casefold()]
            mine = validated(StreamEntry, theirs | given, f"The stream {name}").model_dump(mode="json")
            if differing := [key for key in mine if key not in _TITLES and mine[key] != theirs.get(key)]:
                raise UserError(self._unpaired(f"has another `{differing[0]}` for {name}"))
            streams.append(mine)
        return streams

    def _labels(self, own: _OwnKeys) -> list[str]:
        """As the archive spells them, since that is how its scores are named."""
        if own.labels is None and own.delays is None:
            return self.study.labellings()
        spelt = {Labelling.parse(spec): spec for spec in self.labels}
        wanted = [with_delay(spec, delay) for spec in own.labels or self.study.labels for delay in own.delays or [0]]
        if stray := [spec for spec in wanted if Labelling.parse(spec) not in spelt]:
            raise UserError(self._unpaired(f"has no scores under {stray[0]} (only under {', '.join(self.labels)})"))
        return [spelt[Labelling.parse(spec)] for spec in wanted]

    def _narrowed(self, method: MethodEntry, streams: list[str], labels: list[str]) -> dict[str, Any] | None:
        """An archived method's entry for these streams and labels, if it has any score there."""
        cells = [(stream, spec) for stream in streams for spec in labels if (stream, spec, method.name) in self.cells]
        if not cells:
            return None
        own_streams, own_labels = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
        entry = method.model_dump(mode="json")
        return entry | {
            "archived": True,
            "replicates": method.replicates or self.study.replicates,
            "streams": None if own_streams == streams else own_streams,
            "labels": None if own_labels == labels else own_labels,
            "per_stream": {
                name: keys | {"labels": None} for name, keys in entry["per_stream"].items() if name in streams
            },
        }

    def _ranking(self, streams: list[str], labels: list[str]) -> dict[str, Any]:
        """The archive's metrics, and those of its sets of streams that are left, each with every method."""
        rows = [
            {"stream": stream, "labels": spec, **grouping_columns(self.facts[stream], spec)}
            for stream in streams
            for spec in labels
        ]
        sets = []
        for chosen in self.study.ranking.sets:
            filters = chosen.filters()
            inside = [row for row in rows if all(row[key] in selected_values(key, filters[key]) for key in filters)]
            where = {key: list(dict.fromkeys(row[key] for row in inside)) for key in filters}
            if inside:
                sets.append({"name": chosen.name, "where": where, "by": chosen.by})
        own = {metric.name for metric in self.study.own_metrics}
        metrics = [name for name in self.study.ranking.metrics if name not in own]
        return {"metrics": metrics, "sets": sets} if sets else {"metrics": metrics}
