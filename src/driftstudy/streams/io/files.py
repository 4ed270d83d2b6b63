"""Which files a stream is made of: one file, a folder, a pattern, or a list of these."""

import glob
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from driftstudy.base.errors import UserError
from driftstudy.base.files import sha256, short_path

Files = str | Path | Sequence[str | Path]
FILE_KEYS = ("file", "label_file")
_WILDCARD = re.compile(r"[*?]|\[.+\]")
# What file managers, Excel and Spark leave beside the data.
_BYPRODUCT = re.compile(r"\..*|~\$.*|_[^.]*|thumbs\.db|desktop\.ini", re.IGNORECASE)


def stream_files(recipe: Mapping[str, Any]) -> list[Path]:
    """Every file of the user's that a stream reads, its labels included."""
    return [path for paths in files_by_key(recipe).values() for path in paths]


def files_by_key(recipe: Mapping[str, Any], folder: Path = Path()) -> dict[str, list[Path]]:
    """A file of labels that lies among the files of rows is not one of them."""
    found = {key: find_files(recipe[key], folder) for key in FILE_KEYS if recipe.get(key) is not None}
    if len(found) == len(FILE_KEYS):
        labels = {path.resolve() for path in found["label_file"]}
        found["file"] = [path for path in found["file"] if path.resolve() not in labels]
        if not found["file"]:
            raise UserError("`label_file` names the same files as `file`. Name a column of labels with `target`.")
    return found


def located(recipe: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The recipe with its files named one by one, so that a file which appears later cannot change a planned run."""
    names = {key: [short_path(path) for path in paths] for key, paths in files_by_key(recipe, folder).items()}
    return {**recipe, **{key: paths if len(paths) > 1 else paths[0] for key, paths in names.items()}}


def checksums(files: Sequence[Path]) -> dict[str, str]:
    """SHA-256 by file name, with as much of the path as tells the files apart."""
    paths = [path.absolute() for path in files]
    if len({path.name for path in paths}) == len(paths):
        return {path.name: sha256(path) for path in paths}
    shared = os.path.commonpath(paths)
    return {path.relative_to(shared).as_posix(): sha256(path) for path in paths}


def find_files(files: Files, folder: Path = Path()) -> list[Path]:
    """A list keeps its order. Within a folder or a pattern the order is natural: day2 comes before day10."""
    found: dict[Path, Path] = {}
    for entry in _entries(files):
        for path in _expand(Path(os.path.expanduser(entry)), folder):  # noqa: PTH111 (Path's raises on ~nobody)
            if found.setdefault(path.resolve(), path) is not path:
                raise UserError(f"The file {path} is given twice, which would repeat its rows. Give it once.")
    if not found:
        raise UserError("The list of files is empty.")
    return list(found.values())


def stream_name(files: Files) -> str:
    """A file's stem, a folder's name, or what is fixed in a pattern. A list is named after its first entry."""
    path = Path(str(next(iter(_entries(files)), "")))
    for part in reversed(path.parts):
        stem = Path(re.sub(r"\.(gz|zip)$", "", part)).stem
        if _WILDCARD.search(part) and not os.path.exists(path):  # noqa: PTH110
            stem = _WILDCARD.split(stem)[0].rstrip("-_. ")
        if stem.strip("./"):
            return stem
    return "data"


def is_pattern(text: str) -> bool:
    return bool(_WILDCARD.search(text))


def is_byproduct(name: str) -> bool:
    return bool(_BYPRODUCT.fullmatch(name))


def _entries(files: Files) -> Sequence[str | Path]:
    return files if isinstance(files, list | tuple) else [files]  # type: ignore[list-item]


def _expand(entry: Path, folder: Path) -> list[Path]:
    """A name that exists is never a pattern. os.path is used as, unlike Path, it does not raise on an overlong name."""
    path = folder / entry
    if os.path.isfile(path):  # noqa: PTH113
        return [path]
    if os.path.isdir(path):  # noqa: PTH112
        pattern, root = "*", path
        problem = f"The folder {path} holds no files. For those in its subfolders, give a pattern: {entry}/**/*.csv."
    elif is_pattern(str(entry)):
        pattern, root = str(entry), folder
        problem = f"No file matches {path}. In a study, paths are relative to the study file."
    else:
        raise UserError(
            f"There is no file {path}. In a study, paths are relative to the study file; "
            "`driftstudy list` names the built-in streams."
        )
    matches = (root / name for name in glob.glob(pattern, root_dir=root, recursive=True))  # noqa: PTH207
    if not (paths := [match for match in matches if not match.is_dir() and not is_byproduct(match.name)]):
        raise UserError(problem)
    return sorted(paths, key=_natural)


def _natural(path: Path) -> tuple[list[list[str | int]], Path]:
    """Folder by folder, with numbers by value, and the ending aside so that log.csv comes before log2.csv."""
    parts = (re.split(r"([0-9]+)", part.casefold()) for part in (*path.parent.parts, path.stem, path.suffix))
    return [[int(piece) if index % 2 else piece for index, piece in enumerate(part)] for part in parts], path
