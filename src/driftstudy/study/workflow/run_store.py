"""Runs stored one by one, so that a job computes only those that it lacks.

A job writes each run to a file as it finishes, and at its end packs them into its store's one zip file, so that a study
needs few files. Nothing here needs a lock, and a job that is killed loses only the run under way.
"""

import hashlib
import io
import zipfile
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Self

from driftstudy.base.array_files import DAMAGED
from driftstudy.base.errors import UserError
from driftstudy.base.files import PARTIAL, atomic, write_text
from driftstudy.evaluation.run import Run, load_run, save_run
from driftstudy.study.workflow.fingerprint import Fingerprint


class DamagedRunError(UserError):
    """A stored run cannot be read."""


class RunStore:
    """A run's entry is KEY-CODE.npz. KEY is the digest of its inputs, and CODE.json holds its fingerprint.

    What cannot be read counts as absent, and so is computed again.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._loose_folder = path, path.with_suffix(".loose")
        self._zip: zipfile.ZipFile | None = None
        with suppress(FileNotFoundError, *DAMAGED):
            self._zip = zipfile.ZipFile(path)
        self._packed = set(self._zip.namelist() if self._zip else ())
        self._loose = {file.name for file in self._loose_folder.glob("*") if not file.name.startswith(PARTIAL)}
        self._by_key: dict[str, list[str]] = defaultdict(list)
        for entry in sorted(self.runs()):
            self._by_key[entry.partition("-")[0]].append(entry)
        self._fingerprints: dict[str, Fingerprint] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._zip:
            self._zip.close()

    def runs(self) -> set[str]:
        return {entry for entry in self._packed | self._loose if entry.endswith(".npz")}

    def find(self, key: str, holds: Callable[[Fingerprint], bool]) -> str | None:
        """The entry of a run with those inputs whose fingerprint holds."""
        return next((e for e in self._by_key[key] if self._is_whole(e) and holds(self.fingerprint(e))), None)

    def fingerprint(self, entry: str) -> Fingerprint:
        """Entries with equal fingerprints share one object."""
        name = _fingerprint_name(entry)
        if name not in self._fingerprints:
            self._fingerprints[name] = Fingerprint.parse(self._read(name))
        return self._fingerprints[name]

    def load(self, entry: str) -> Run:
        try:
            return load_run(io.BytesIO(self._read(entry)))
        except DAMAGED as error:
            raise DamagedRunError(
                f"{self.path} is damaged. Run the study again: it then computes the runs that were lost."
            ) from error

    def add(self, key: str, run: Run, fingerprint: Fingerprint) -> str:
        text = fingerprint.text
        entry = f"{key}-{hashlib.sha256(text.encode()).hexdigest()[:16]}.npz"
        if _fingerprint_name(entry) not in self._loose:
            write_text(self._loose_folder / _fingerprint_name(entry), text)
        save_run(self._loose_folder / entry, run)
        self._loose |= {_fingerprint_name(entry), entry}
        self._by_key[key].insert(0, entry)
        return entry

    def size(self, entry: str) -> int:
        if self._zip and entry not in self._loose:
            return self._zip.getinfo(entry).file_size
        return (self._loose_folder / entry).stat().st_size

    def pack(self, keep: Collection[str] | None = None) -> None:
        """With `keep`, every other run is deleted, and so is any that is damaged."""
        if self._loose or keep is not None:
            runs = {entry for entry in self.runs() if (keep is None or entry in keep) and self._is_whole(entry)}
            if self._loose or runs != self.runs():
                with atomic(self.path) as temporary, zipfile.ZipFile(temporary, "w") as packed:
                    for entry in sorted(runs | set(map(_fingerprint_name, runs))):
                        packed.writestr(entry, self._read(entry))
        for entry in sorted(self._loose, key=lambda name: name.endswith(".json")):  # No run outlives its fingerprint.
            (self._loose_folder / entry).unlink(missing_ok=True)
        with suppress(OSError):
            self._loose_folder.rmdir()

    def _is_whole(self, entry: str) -> bool:
        """Reading from the zip file tests a checksum. A loose run is a zip file itself."""
        try:
            self.fingerprint(entry)
            content = self._read(entry)
            return entry not in self._loose or zipfile.ZipFile(io.BytesIO(content)).testzip() is None
        except DAMAGED:
            return False

    def _read(self, entry: str) -> bytes:
        if entry in self._loose:
            return (self._loose_folder / entry).read_bytes()
        if not self._zip:
            raise KeyError(entry)
        return self._zip.read(entry)


def _fingerprint_name(entry: str) -> str:
    return entry.partition("-")[2].removesuffix(".npz") + ".json"
