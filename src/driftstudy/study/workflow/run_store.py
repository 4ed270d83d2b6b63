"""Runs stored one by one, so that a job computes only those that it lacks.

A job writes each run to a file as it finishes, and at its end packs them into its store's one zip file, so that a study
needs few files. Nothing here needs a lock, and a job that is killed loses only the run under way.
"""

import hashlib
import io
import zipfile
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache
from pathlib import Path

from driftstudy.base.files import PARTIAL, atomic, write_text
from driftstudy.evaluation.run import Run, load_run, save_run
from driftstudy.study.workflow.fingerprint import Fingerprint


class RunStore:
    """A run's entry is KEY-CODE.npz. KEY is the digest of its inputs, and CODE.json holds its fingerprint."""

    def __init__(self, path: Path) -> None:
        self.path, self._loose = path, path.with_suffix(".loose")
        self._zip = zipfile.ZipFile(path) if path.exists() else None
        self._packed = set(self._zip.namelist() if self._zip else ())
        self._new = {file.name for file in self._loose.glob("*") if not file.name.startswith(PARTIAL)}
        self._by_key: dict[str, list[str]] = {}
        for entry in sorted(self._packed | self._new):
            self._by_key.setdefault(entry.partition("-")[0], []).append(entry)
        self._fingerprint = cache(lambda code: Fingerprint.parse(self._read(code)))

    def find(self, key: str, holds: Callable[[Fingerprint], bool]) -> str | None:
        return next((entry for entry in self._by_key.get(key, ()) if holds(self.fingerprint(entry))), None)

    def fingerprint(self, entry: str) -> Fingerprint:
        return self._fingerprint(_code_of(entry))

    def load(self, entry: str) -> Run:
        return load_run(io.BytesIO(self._read(entry)))

    def add(self, key: str, run: Run, fingerprint: Fingerprint) -> str:
        text = fingerprint.text
        entry = f"{key}-{hashlib.sha256(text.encode()).hexdigest()[:16]}.npz"
        if (code := _code_of(entry)) not in self._new:
            write_text(self._loose / code, text)
        save_run(self._loose / entry, run)
        self._new |= {code, entry}
        self._by_key.setdefault(key, []).insert(0, entry)
        return entry

    def runs(self) -> set[str]:
        return {entry for entry in self._packed | self._new if entry.endswith(".npz")}

    def size(self, entry: str) -> int:
        return len(self._read(entry))

    def pack(self, keep: Collection[str] | None = None) -> None:
        """With `keep`, every other run is deleted."""
        runs = self.runs() if keep is None else self.runs() & set(keep)
        if self._new or runs != self.runs():
            with atomic(self.path) as temporary, zipfile.ZipFile(temporary, "w") as packed:
                for entry in sorted(runs | set(map(_code_of, runs))):
                    packed.writestr(entry, self._read(entry))
        for entry in sorted(self._new, key=lambda name: name.endswith(".json")):
            (self._loose / entry).unlink(missing_ok=True)
        with suppress(OSError):
            self._loose.rmdir()

    def close(self) -> None:
        if self._zip:
            self._zip.close()

    def _read(self, entry: str) -> bytes:
        return (self._loose / entry).read_bytes() if entry in self._new or not self._zip else self._zip.read(entry)


def _code_of(entry: str) -> str:
    return entry.partition("-")[2].removesuffix(".npz") + ".json"
