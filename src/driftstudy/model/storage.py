"""A model's file, which names none of our classes but the learner's. It is a zip of:

manifest.json: the format, and the versions of driftstudy, Python and the learner's libraries
state.json, arrays/: the model's own state. An array's path is its place in that JSON
learner.pickle, code/: the learner, and the user's own modules as source
"""

import fcntl
import glob
import json
import os
import platform
import shutil
import stat
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.errors import DataWarning, UserError
from driftstudy.base.files import PARTIAL, atomic
from driftstudy.model.pickling import Pickled, pickle_learner, unpickle_learner

FORMAT = 2
_MANIFEST, _STATE, _LEARNER, _ARRAYS, _CODE = "manifest.json", "state.json", "learner.pickle", "arrays/", "code/"
_RELEASED_PICKLE = "model.pickle"  # All of a model of format 1.
_DISTRIBUTIONS = {"sklearn": "scikit-learn"}
_STABLE = ("Python", "numpy")  # What a pickle holds of these is the same in any version.
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, KeyError, TypeError, ValueError)

State = dict[str, Any]
Revisions = dict[Path, list[int]]  # The checksums of each file, as a model last read or wrote it.


class ChangedMeanwhile(UserError):
    """Another writer has saved to the file since this model read or wrote it."""


class OtherPython(Exception):
    """The file holds bytecode of a Python that it does not name."""


def write_model(path: Path, state: State, learner: Any, revisions: Revisions) -> None:
    """A file that is already there stays whole unless the new one is complete. `revisions` is brought up to date."""
    pickled, real = pickle_learner(learner), Path(os.path.realpath(path))
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        with _locked(real.parent):
            found, expected = replaceable(path), revisions.get(real) or revisions.get(path.absolute())
            if found and expected and found != expected:
                raise ChangedMeanwhile(
                    f"{path} has changed since this model was loaded or saved, and saving would undo that. "
                    "Load it again and repeat your calls, or save under another name."
                )
            for left_by_a_kill in real.parent.glob(f"{PARTIAL}????????-{glob.escape(real.name)}"):
                left_by_a_kill.unlink()
            with atomic(real) as temporary, _created_like(real, temporary) as file:
                with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                    _fill(archive, state, pickled)
                file.flush()
                os.fsync(file.fileno())
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror or error}.") from error
    revisions.update(_revisions(path, archive))


def replaceable(path: Path) -> list[int] | None:
    """The checksums of the model that is there, if one is. Raises `UserError` if anything else is."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return None
    if path.is_file():
        with suppress(*_DAMAGED), zipfile.ZipFile(path) as archive:
            if {_STATE, _RELEASED_PICKLE} & set(archive.namelist()) and "driftstudy" in _manifest(archive):
                return _revisions(path, archive)[path.absolute()]
    raise UserError(f"{path} is not a saved model, so it is not overwritten. Choose another name, or delete it first.")


def read_model(path: Path, try_out: Callable[[State, Any], None]) -> tuple[State, Any, Revisions]:
    """The state and the learner. If that was saved with other versions, it must get through `try_out` first."""
    try:
        with zipfile.ZipFile(path) as archive:
            manifest, revisions = _manifest(archive), _revisions(path, archive)
            if manifest["format"] not in (1, FORMAT):
                raise UserError(
                    f"{path} has format {manifest['format']}, but this driftstudy reads up to format {FORMAT}. "
                    f"Load it with driftstudy {manifest['driftstudy']}, which saved it."
                )
            versions, unpickle = (_open if manifest["format"] == FORMAT else _open_released)(archive, manifest)
    except UserError:
        raise
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror or error}.") from error
    except _DAMAGED as error:
        raise UserError(f"{path} is not a file that `Model.save` wrote, or it is damaged ({error}).") from error
    changed = {
        name: f"{name} {saved} (here: {_installed(name) or 'not installed'})"
        for name, saved in versions.items()
        if saved != _installed(name)
    }
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Trying to unpickle estimator")  # Said once below, not for each tree.
            state, learner = unpickle()
            if changed:
                try_out(state, learner)
    except OtherPython as error:
        raise UserError(f"Cannot load {path}: {error}") from None
    except (Exception, SystemExit) as error:
        remedy = "Install the packages that its method uses, or train again."
        if changed:
            remedy = f"It was saved with {', '.join(changed.values())}. Use what it was saved with, or train again."
        raise UserError(f"Cannot load {path}: {type(error).__name__}: {str(error).rstrip('.')}. {remedy}") from error
    if libraries := [text for name, text in changed.items() if name not in _STABLE]:
        message = f"{path} was saved with {', '.join(libraries)}. It works, but its answers may differ from then."
        warnings.warn(message, DataWarning, stacklevel=3)
    return state, learner, revisions


Opened = tuple[dict[str, str], Callable[[], tuple[State, Any]]]  # The versions, and what runs the file's code.


def _open(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> Opened:
    state = json.loads(archive.read(_STATE))
    for name in archive.namelist():
        if name.startswith(_ARRAYS):
            *parents, key = name.removeprefix(_ARRAYS).removesuffix(".npy").split("/")
            holder = state
            for parent in parents:
                holder = holder[parent]
            with archive.open(name) as member:
                holder[key] = np.lib.format.read_array(member, allow_pickle=False)
    sources = {name: archive.read(f"{_CODE}{name}.py").decode() for name in manifest["code"]}
    pickled = Pickled(archive.read(_LEARNER), sources, manifest["code"])
    same_python = manifest["python"].split(".")[:2] == platform.python_version().split(".")[:2]
    versions = manifest["libraries"] if same_python else {"Python": manifest["python"], **manifest["libraries"]}
    return versions, lambda: (state, unpickle_learner(pickled, same_python))


def _open_released(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> Opened:
    from driftstudy.model.migration import upgraded, versions_in

    data = archive.read(_RELEASED_PICKLE)
    return versions_in(data), lambda: upgraded(data)


def _fill(archive: zipfile.ZipFile, state: State, pickled: Pickled) -> None:
    names = sorted(_DISTRIBUTIONS.get(name, name) for name in {"numpy", *pickled.packages} - {"driftstudy"})
    manifest = {
        "format": FORMAT,
        "driftstudy": version("driftstudy"),
        "python": platform.python_version(),
        "libraries": {name: _installed(name) for name in names if _installed(name)},
        "code": pickled.files,
    }
    archive.writestr(_MANIFEST, json.dumps(manifest, indent=1))
    archive.writestr(_STATE, json.dumps(state, default=_plain))
    for name, values in _arrays(state, _ARRAYS):
        with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array(member, values, allow_pickle=False)
    archive.writestr(_LEARNER, pickled.data)
    for name, source in pickled.sources.items():
        archive.writestr(f"{_CODE}{name}.py", source)


def _plain(value: Any) -> Any:
    """An array only holds its place in the JSON. Anything else here is one of NumPy's numbers."""
    return None if isinstance(value, np.ndarray) else value.item()


def _arrays(state: State, path: str) -> Iterator[tuple[str, Array]]:
    for key, value in state.items():
        if isinstance(value, dict):
            yield from _arrays(value, f"{path}{key}/")
        elif isinstance(value, np.ndarray):
            yield path + key, value


def _manifest(archive: zipfile.ZipFile) -> Any:
    return json.loads(archive.read(_MANIFEST))


def _revisions(path: Path, archive: zipfile.ZipFile) -> Revisions:
    """Under both of its names, as a link may come to point elsewhere."""
    checksums = [member.CRC for member in archive.infolist()]
    return {path.absolute(): checksums, Path(os.path.realpath(path)): checksums}


def _installed(name: str) -> str | None:
    try:
        return platform.python_version() if name == "Python" else version(name)
    except PackageNotFoundError:
        return None


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The folder is locked, as the file is about to be replaced. The lock ends with its process."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _created_like(old: Path, new: Path) -> Iterator[Any]:
    """A new file that is at no moment open to anyone whom the old one was closed to."""
    mode = 0o600 if old.exists() else 0o666
    with open(new, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        if old.exists():
            status = old.stat()
            for owner in (-1, status.st_uid):
                with suppress(PermissionError):
                    os.chown(new, owner, status.st_gid)
            shutil.copystat(old, new)
            if new.stat().st_gid != status.st_gid:
                new.chmod(stat.S_IMODE(status.st_mode) & ~stat.S_IRWXG)
        yield file
