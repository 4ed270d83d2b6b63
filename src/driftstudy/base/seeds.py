"""Random seeds derived from names, so that no result depends on the order or number of jobs."""

import hashlib
import json
from dataclasses import dataclass


def derive_seed(*names: str | int) -> int:
    """A seed below 2**32, the widest range that every library accepts."""
    return int.from_bytes(hashlib.sha256(json.dumps(names).encode()).digest()[:4], "big")


# Users' data all share one name here, so that renaming a file, or saving it in another format, changes no number.
USER_DATA = "user data"


@dataclass(frozen=True)
class Seeds:
    study: int
    stream: str
    replicate: int

    @property
    def rows(self) -> int:
        return self._derive("rows")

    @property
    def regions(self) -> int:
        return self._derive("regions")

    def labelling(self, name: str) -> int:
        return self._derive("labels", name)

    def _derive(self, *purpose: str) -> int:
        return derive_seed(self.study, self.stream, self.replicate, *purpose)
