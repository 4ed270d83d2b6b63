"""Whether a results folder or an archive is this study's, and holds what this study would compute."""

import json
import math
import os
from collections import defaultdict
from pathlib import Path
from typing import Any

from driftstudy.base.errors import UserError
from driftstudy.base.validation import validated
from driftstudy.reporting.layout import read_provenance
from driftstudy.streams.labelling import Labelling
from driftstudy.study.former_defaults import with_former_defaults
from driftstudy.study.locations import ARCHIVES, WORKFLOW, shipped_studies
from driftstudy.study.schema.study import Study

_SHIPPED = "shipped:"
_COMPUTING_KEYS = (
    *("seed", "replicates", "fading", "streams", "labels", "delays", "batch"),
    *("methods", "tuning", "sweeps", "extra_runs", "own_metrics"),
)
_PAIRING_FACTS = (
    *("checksums", "rows", "features", "classes", "class_counts"),
    *("positive", "drifts", "batch", "score_from", "scaling"),
)
_ONLY_SHOWN = {"title", "latex_title", "ranked", "minutes", "resources"}


def file_identity(study_file: Path | None) -> str:
    """How provenance names a study file, without saying where the package or the working folder is."""
    if not study_file:
        return ""
    shipped = (name for name, path in shipped_studies().items() if path.resolve() == study_file.resolve())
    return next((_SHIPPED + name for name in shipped), os.path.relpath(study_file.resolve()))


def refusal_to_overwrite(folder: Path, study: Study, study_file: Path | None) -> str:
    """Why `study` may not replace the record in `folder`, or "" if it may.

    A study is its file, however much that is edited. Where the record's file is gone or was never noted, the study is
    taken for the same one if they have a stream and a method in common.
    """
    if study.overwrite or study.from_archive or not (folder / "provenance.json").is_file():
        return ""
    provenance, mine = read_provenance(folder), file_identity(study_file)
    theirs = provenance.get("study_file")
    if theirs is None and _is_shipped_archive(folder, study.name):
        theirs = _SHIPPED + study.name
    if (mine and theirs == mine) or not _differing_keys(provenance, study):
        return ""
    related = all(
        {entry["name"] for entry in provenance["study"][key]} & {entry.name for entry in getattr(study, key)}
        for key in ("streams", "methods")
    )
    if related and not (theirs and (theirs.startswith(_SHIPPED) or Path(theirs).is_file())):
        return ""
    owner = f" ({theirs.replace(_SHIPPED, 'the shipped ', 1)})" if theirs else ""
    return (
        f"{folder} belongs to another study{owner} with the name {study.name!r}. Give this one its own `name`, "
        "or replace that one's results by adding `--config overwrite=true`."
    )


def require_same_computation(archive: Path, study: Study) -> None:
    if differing := _differing_keys(read_provenance(archive), study):
        raise UserError(
            f"The archive {archive} was computed with other {', '.join(f'`{key}`' for key in differing)} than this "
            "study has. Put those keys back, or run the study without from_archive."
        )


def require_same_stream(archive: str, provenance: dict[str, Any], facts: dict[str, Any]) -> None:
    """Sets what has just been read against what the archive met, as far as its record says."""
    name = facts["name"]
    theirs = provenance["streams"][name] | {"checksums": provenance["data_checksums"][name]}
    mine = json.loads(json.dumps(facts))
    for known in (mine, theirs):  # A file may have been renamed.
        known["checksums"] = sorted(known["checksums"].values())
    for key in _PAIRING_FACTS:
        if key in theirs and mine[key] != theirs[key]:
            raise _unpaired(archive, f"{name} has other {key!r} here: {mine[key]!r:.80}, not {theirs[key]!r:.80}")
    for labels, digests in mine.get("label_digests", {}).items():
        if not set(digests) <= set(theirs.get("label_digests", {}).get(labels, digests)):
            raise _unpaired(archive, f"{name} gets other labels here under {labels}")


def require_same_runs(archive: str, theirs: list[dict[Any, Any]], mine: list[dict[str, Any]]) -> None:
    """Each of these scores must be over as many rows as a rival's, with as many labels. Every record says that much."""

    def task(score: dict[str, Any]) -> tuple[str, str, int]:
        return score["stream"], score["labels"], int(score["replicate"])

    rivals = defaultdict(list)
    for score in theirs:
        if not score["declined"]:
            rivals[task(score)].append(score)
    for score in (score for score in mine if not score["declined"]):
        for column in ("rows",) if Labelling.parse(score["labels"]).is_active else ("rows", "labels_used"):
            counts = {rival[column] for rival in rivals[task(score)] if not math.isnan(rival[column])}
            if counts and score[column] not in counts:
                where = f"{score['method']} on {score['stream']} under {score['labels']}"
                raise _unpaired(archive, f"{where} has {score[column]:,.0f} as `{column}`, not {min(counts):,.0f}")


def _unpaired(archive: str, cause: str) -> UserError:
    return UserError(
        f"The comparison with the archive {archive} would not be paired, as {cause}. Leave that stream, labelling or "
        "`batch` out, or remove `against` and list the rivals under `methods`."
    )


def recorded_study(provenance: dict[str, Any]) -> Study:
    """The study that gives a record's scores today: an older record's states the defaults that have changed since."""
    return _under_defaults_of(provenance, validated(Study, provenance["study"], "The recorded study"))


def _is_shipped_archive(folder: Path, name: str) -> bool:
    return name in shipped_studies() and folder.resolve() == (WORKFLOW / ARCHIVES / name).resolve()


def _differing_keys(provenance: dict[str, Any], study: Study) -> list[str]:
    """Where a study file is silent, it agrees with the defaults that the record was made under."""
    mine, theirs = _computing_keys(_under_defaults_of(provenance, study)), _computing_keys(recorded_study(provenance))
    return [key for key in _COMPUTING_KEYS if mine[key] != theirs[key]]


def _under_defaults_of(provenance: dict[str, Any], study: Study) -> Study:
    if "defaults_version" in provenance:
        return study
    keys = with_former_defaults(study.model_dump(mode="json"), provenance["format_version"], provenance["streams"])
    return validated(Study, keys, "The study, under the defaults of its record")


def _computing_keys(study: Study) -> dict[str, Any]:
    keys = study.model_dump(mode="json", include=set(_COMPUTING_KEYS), exclude_none=True)
    for part in ("streams", "methods", "own_metrics"):
        keys[part] = [{key: value for key, value in entry.items() if key not in _ONLY_SHOWN} for entry in keys[part]]
    if not any(method.tune for method in study.methods):
        del keys["tuning"]
    return {key: keys.get(key) for key in _COMPUTING_KEYS}
