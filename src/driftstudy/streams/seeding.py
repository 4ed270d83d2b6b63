"""The seeds of one replicate of one stream. Methods play no part, so all see the same rows and labels."""

from dataclasses import dataclass

from driftstudy.base.seeds import derive_seed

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
