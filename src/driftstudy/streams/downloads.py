"""Finding public data files on disk, downloading those that are missing, and checking them all."""

import gzip
import hashlib
import io
import os
import sys
import time
import tomllib
import zlib
from dataclasses import dataclass
from functools import cache
from http import HTTPStatus
from pathlib import Path

from driftstudy.base.errors import UserError
from driftstudy.base.files import atomic, cache_folder

PAUSES = (1, 3, 9)  # The seconds to wait before each further attempt.
TIMEOUT = 60  # The seconds for which a server may be silent.


@dataclass(frozen=True)
class PublicFile:
    """`checksum` is of the bytes of the file called `name`, whether or not it is stored or served gzipped."""

    name: str
    checksum: str
    url: str | None = None

    def local_path(self) -> Path | None:
        folders = [cache_folder() / "data"]
        if os.environ.get("DRIFTSTUDY_DATA"):
            folders.insert(0, Path(os.environ["DRIFTSTUDY_DATA"]).expanduser())
        paths = (folder / name for folder in folders for name in (self.name, self.name + ".gz"))
        return next((path for path in paths if path.is_file()), None)

    def available(self) -> bool:
        return self.local_path() is not None or (self.url is not None and not offline())

    def read(self) -> bytes:
        if path := self.local_path():
            remedy = f"{path} is damaged or another version. Replace it, or delete it to download it."
            return self._verified(path.read_bytes(), path.name, remedy)
        return self._download()

    def missing(self) -> UserError:
        reason = "DRIFTSTUDY_OFFLINE forbids downloading it" if self.url else "it has no download"
        source = f" Its address is {self.url}" if self.url else ""
        return UserError(
            f"{self.name} was not found, and {reason}. Put it, plain or gzipped, in the folder that "
            f"DRIFTSTUDY_DATA names.{source}"
        )

    def _download(self) -> bytes:
        """Nothing is written until the whole file has come and is checked, so even a kill leaves no part of it."""
        if self.url is None or offline():
            raise self.missing()
        served, name = fetch(self.url, self.name), self.url.rsplit("/", 1)[-1]
        content = self._verified(served, name, f"{self.url} served other bytes than expected, and they were discarded.")
        with atomic(cache_folder() / "data" / name) as temporary:
            temporary.write_bytes(served)
        return content

    def _verified(self, content: bytes, stored_as: str, remedy: str) -> bytes:
        if stored_as.endswith(".gz") and not self.name.endswith(".gz"):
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
    entries = tomllib.loads((Path(__file__).parent / "public_files.toml").read_text(encoding="utf-8"))
    return {name: PublicFile(name, **entry) for name, entry in entries.items()}


def fetch(url: str, name: str) -> bytes:
    """A failure that may pass is tried again, even in the middle of the file, where urllib3's retries do not reach."""
    import requests

    pauses = list(PAUSES)
    print(f"Downloading {name}", file=sys.stderr)
    while True:
        try:
            return _fetch_once(url)
        except requests.RequestException as error:
            status = None if error.response is None else error.response.status_code
            cause = f"status {status}" if status else type(error).__name__
            if not pauses or not _may_pass(status):
                raise UserError(
                    f"Could not download {url} ({cause}). Try again, or put {name} in the folder that "
                    "DRIFTSTUDY_DATA names."
                ) from error
            print(f"The download of {name} failed ({cause}). Trying again in {pauses[0]} s.", file=sys.stderr)
            time.sleep(pauses.pop(0))


def _may_pass(status: int | None) -> bool:
    if status is None or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return True
    return status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def _fetch_once(url: str) -> bytes:
    import requests
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    console = Console(stderr=True)
    content, columns = io.BytesIO(), (BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with requests.get(url, stream=True, timeout=TIMEOUT) as response:
        response.raise_for_status()
        with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
            bar = progress.add_task("", total=int(response.headers.get("Content-Length", 0)) or None)
            for chunk in response.iter_content(2**16):
                content.write(chunk)
                progress.update(bar, completed=response.raw.tell())  # As sent, which may be compressed.
    return content.getvalue()
