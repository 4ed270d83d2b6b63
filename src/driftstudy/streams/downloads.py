"""Finding public data files on disk, downloading those that are missing, and checking them all."""

import gzip
import hashlib
import os
import tomllib
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from driftstudy.base.errors import UserError
from driftstudy.base.files import atomic, cache_folder


@dataclass(frozen=True)
class PublicFile:
    """`checksum` is of the bytes of the file called `name`, whether or not it is stored or served gzipped."""

    name: str
    checksum: str
    url: str | None = None

    def local_path(self) -> Path | None:
        folders = [Path(chosen).expanduser()] if (chosen := os.environ.get("DRIFTSTUDY_DATA")) else []
        paths = (
            folder / name for folder in [*folders, cache_folder() / "data"] for name in (self.name, self.name + ".gz")
        )
        return next((path for path in paths if path.is_file()), None)

    def available(self) -> bool:
        return self.local_path() is not None or (self.url is not None and not offline())

    def read(self) -> bytes:
        path = self.local_path() or self._download()
        return self._verified(path, f"{path} is damaged or another version. Replace it, or delete it to download it.")

    def missing(self) -> UserError:
        reason = "DRIFTSTUDY_OFFLINE forbids downloading it" if self.url else "it has no download"
        source = f" Its address is {self.url}" if self.url else ""
        return UserError(
            f"{self.name} was not found, and {reason}. Put it, plain or gzipped, in the folder that "
            f"DRIFTSTUDY_DATA names.{source}"
        )

    def _download(self) -> Path:
        if self.url is None or offline():
            raise self.missing()
        import pooch
        import requests

        path = cache_folder() / "data" / self.url.rsplit("/", 1)[-1]
        with atomic(path) as temporary:
            try:
                pooch.HTTPDownloader(timeout=60)(self.url, str(temporary), None)
            except requests.RequestException as error:
                raise UserError(
                    f"Could not download {self.url} ({type(error).__name__}). Try again, or put {self.name} in the "
                    "folder that DRIFTSTUDY_DATA names."
                ) from error
            self._verified(temporary, f"{self.url} served other bytes than expected, and they were discarded.")
        return path

    def _verified(self, path: Path, remedy: str) -> bytes:
        content = path.read_bytes()
        if path.suffix == ".gz" and not self.name.endswith(".gz"):
            try:
                content = gzip.decompress(content)
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise UserError(f"Cannot unpack {self.name}: {remedy}") from error
        algorithm, expected = self.checksum.split(":")
        digest = hashlib.sha1(b"blob %d\0" % len(content)) if algorithm == "git" else hashlib.new(algorithm)
        digest.update(content)
        if digest.hexdigest() != expected:
            raise UserError(f"The checksum of {self.name} does not match: {remedy}")
        return content


def offline() -> bool:
    return os.environ.get("DRIFTSTUDY_OFFLINE", "").lower() not in ("", "0", "false", "no")


@cache
def public_files() -> dict[str, PublicFile]:
    entries = tomllib.loads(Path(__file__).with_name("public_files.toml").read_text(encoding="utf-8"))
    return {name: PublicFile(name, **entry) for name, entry in entries.items()}
