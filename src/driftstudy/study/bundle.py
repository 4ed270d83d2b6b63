"""One zip file that reproduces a study elsewhere: the study, its code, its scores, and the software that made them."""

import io
import json
import os
import re
import shlex
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from driftstudy.base.errors import UserError
from driftstudy.base.files import atomic, slug
from driftstudy.base.import_digests import IMPORT_ROOT
from driftstudy.base.validation import listed, validated
from driftstudy.reporting.layout import read_provenance, record_files
from driftstudy.study.expansion import declared_files, stream_specs
from driftstudy.study.locations import ARCHIVES, WORKFLOW, find_archive
from driftstudy.study.reading import read_study
from driftstudy.study.schema.files import parse_yaml
from driftstudy.study.schema.study import Study

Contents = dict[Path, Path | bytes]  # Each path in the zip file, with the file to copy there or its bytes.

_STUDY_FILE = "study.yaml"
_WAYS_TO_RUN = {"from_archive", "overwrite", "bundle_data"}
_WORKFLOW_PARTS = ("Snakefile", "workflow", "envs", "profiles", "config")
_PROJECT = """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "driftstudy"
version = "{version}"
scripts = {{driftstudy = "driftstudy.__main__:main"}}
"""
_README = """\
# {title}

{study} is the study, results/archive holds its scores, and software/ is the driftstudy that wrote this bundle.

```sh
{enter}python{python} -m venv .venv && . .venv/bin/activate
pip install -r requirements.txt ./software
driftstudy verify {study}  # Reruns a sample of the scores.
driftstudy run {study} --config from_archive=true  # Rebuilds the paper from the scores.
driftstudy run {study}{conda}  # Computes everything again.
```
"""


def write_bundle(
    folder: Path, keys: Mapping[str, Any], study_file: Path | None, code: Iterable[Path], with_data: bool
) -> None:
    """Writes bundle.zip into the results `folder`.

    Args:
        keys: The resolved study.
        code: The user's Python files that its jobs loaded.
        with_data: Whether the streams' files, and the files that methods declare, go in too.
    """
    study, provenance = validated(Study, keys, "The study"), read_provenance(folder)
    if study.from_archive and provenance.get("own_code"):
        raise UserError("An archive does not say where its code was loaded from. Bundle without from_archive.")
    base = (study_file.parent if study_file else Path()).resolve()
    named = _named_files(study.own_part(), base, with_data)
    # The study's paths may lead out of its folder, which then is not the top one.
    top = Path(os.path.commonpath([base, *named]))
    home = base.relative_to(top)

    contents: Contents = {_place_of(file.resolve(), top, home): file for file in code}
    contents |= {file.relative_to(top): file for file in named}
    ours: Contents = {Path(_STUDY_FILE): _study_text(study, study_file), Path("requirements.txt"): _pins(provenance)}
    ours |= _record(folder, study, with_data) | _software()
    if study.against:
        rivals = find_archive(study.against)
        ours |= {ARCHIVES / study.against / name: rivals / name for name in record_files(rivals)}
    contents |= {home / path: content for path, content in ours.items()}
    contents[Path("README.md")] = _readme(study, provenance, home, with_data)
    with atomic(folder / "bundle.zip") as temporary, zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED) as bundle:
        for path, content in sorted(contents.items()):
            name = (slug(study.name) / path).as_posix()
            bundle.writestr(name, content if isinstance(content, bytes) else content.read_bytes())


def _named_files(study: Study, base: Path, with_data: bool) -> list[Path]:
    """The files that the study refers to by their paths."""
    published = [getattr(study.published, key, None) for key in ("scores", "ranks", "severity")]
    written = [*_python_files(study.model_dump(mode="json"), base), *published, *(m.conda for m in study.methods)]
    files = [base / name for name in written if name]
    if with_data:
        written += [name for s in study.streams for name in (*listed(s.file), *listed(s.label_file))]
        written += [name for method in study.methods for name in method.files]
        files += [file for stream in stream_specs(study, base) for file in stream.data_files()]
        files += [Path(name) for method in study.methods for name in declared_files(method, base)]
    for name in filter(None, written):
        if Path(name).is_absolute() or name.startswith("~"):
            raise UserError(f"A bundle must work on another machine, so write {name} relative to the study file.")
    return [Path(os.path.normpath(file.absolute())) for file in files]


def _python_files(value: Any, base: Path) -> Iterator[str]:
    """The file of every `file.py:name`, however deep in a method's parameters it is."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _python_files(item, base)
    elif isinstance(value, str) and re.fullmatch(r".{1,250}\.py:\w+", value):
        file = value.rpartition(":")[0]
        if file.startswith("~") or (base / file).is_file():
            yield file


def _place_of(file: Path, top: Path, home: Path) -> Path:
    """A module that was found through the working folder, PYTHONPATH or an install goes beside the study file."""
    imported_from = file.parent
    while (imported_from / "__init__.py").exists():
        imported_from = imported_from.parent
    searched = [Path(folder).resolve() for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    if imported_from in [Path.cwd(), *searched] or not file.is_relative_to(top):
        return home / file.relative_to(imported_from)
    return file.relative_to(top)


def _study_text(study: Study, study_file: Path | None) -> bytes:
    """The file as it was written, with its comments, if it says all that was run. Else the resolved study."""
    keys = study.model_dump(mode="json", exclude=_WAYS_TO_RUN)
    if study_file:
        text = study_file.read_bytes()
        given = set(parse_yaml(text))
        stands_alone = "name" in given and given.isdisjoint({"extends", *_WAYS_TO_RUN})
        if stands_alone and read_study([study_file], {}).model_dump(mode="json", exclude=_WAYS_TO_RUN) == keys:
            return text
    keys = study.model_dump(mode="json", exclude=_WAYS_TO_RUN, exclude_defaults=True)
    return yaml.safe_dump(keys, allow_unicode=True, sort_keys=False).encode()


def _record(folder: Path, study: Study, with_data: bool) -> Contents:
    archive = ARCHIVES / study.name
    contents: Contents = {archive / name: folder / name for name in record_files(folder)}
    stored = json.loads((folder / "provenance.json").read_bytes()) | {"study_file": _STUDY_FILE}
    contents[archive / "provenance.json"] = json.dumps(stored, indent=1, ensure_ascii=False).encode()
    if not with_data:  # The rows that figures draw are the user's data too.
        samples, kept = pd.read_parquet(folder / "samples.parquet"), io.BytesIO()
        samples[~samples["stream"].isin([s.name for s in study.streams if s.file])].to_parquet(kept, index=False)
        contents[archive / "samples.parquet"] = kept.getvalue()
    return contents


def _pins(provenance: dict[str, Any]) -> bytes:
    """The libraries that the jobs loaded, at the versions that they loaded, and all that those and driftstudy need."""
    loaded = {canonicalize_name(name): version for name, version in provenance["versions"].items() if name != "python"}
    installed: dict[str, str] = {}
    waiting = ["driftstudy", *loaded]
    while waiting:
        name = canonicalize_name(waiting.pop())
        distribution = next(iter(metadata.distributions(name=name)), None)
        if distribution and name not in installed:
            installed[name] = distribution.version
            needed = map(Requirement, distribution.requires or [])
            waiting += [need.name for need in needed if not need.marker or need.marker.evaluate({"extra": ""})]
    pins = sorted(({str(name): version for name, version in installed.items()} | dict(loaded)).items())
    return "".join(f"{name}=={version}\n" for name, version in pins if name != "driftstudy").encode()


def _software() -> Contents:
    """This very driftstudy, as a project that pip installs. A version number would not vouch for a checkout."""
    package, distribution = IMPORT_ROOT / "driftstudy", metadata.distribution("driftstudy")
    sources = {part.name: part for part in package.iterdir() if part.name != "_workflow"}
    sources |= {f"_workflow/{name}": WORKFLOW / name for name in _WORKFLOW_PARTS}
    contents: Contents = {
        Path("software/pyproject.toml"): _PROJECT.format(version=distribution.version).encode(),
        Path("software/LICENSE"): (distribution.read_text("licenses/LICENSE") or "").encode(),
    }
    for name, source in sources.items():
        for file in (source, *source.rglob("*")):
            if file.is_file() and "__pycache__" not in file.parts:
                contents[Path("software/driftstudy", name, file.relative_to(source))] = file
    return contents


def _readme(study: Study, provenance: dict[str, Any], home: Path, with_data: bool) -> bytes:
    text = _README.format(
        title=study.title or study.name,
        study=_STUDY_FILE,
        enter=f"cd {shlex.quote(str(home))}\n" if home.parts else "",
        python=provenance["versions"]["python"].rpartition(".")[0],
        conda=" --sdm conda" if provenance.get("method_versions") else "",
    )
    checksums = provenance["data_checksums"]
    absent = [f"{digest}  {name}" for s in study.streams if s.file for name, digest in checksums[s.name].items()]
    absent += [name for method in study.methods for name in method.files]
    if absent and not with_data:
        text += "\nThese data are not included. Put them where the study names them; until then, `verify` leaves out "
        text += "what needs them. The digests are SHA-256.\n\n" + "".join(f"    {line}\n" for line in absent)
    return text.encode()
