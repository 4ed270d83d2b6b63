"""The works that a study cites for its methods, streams and tests."""

from collections import defaultdict
from functools import cache

import yaml
from pydantic import Field

from driftstudy.base.validation import Keys
from driftstudy.methods.registry import METHODS
from driftstudy.reporting.layout import TEMPLATES
from driftstudy.reporting.results import Results
from driftstudy.reporting.tables.table import latex_text
from driftstudy.reporting.wording import listing

_ENTRY_TYPES = {"journal": "article", "booktitle": "inproceedings", "institution": "techreport", "publisher": "book"}


class Work(Keys):
    """`methods`, `streams` and `tests` are what it is cited for. The rest are BibTeX's fields."""

    key: str
    methods: list[str] = Field(default=[])
    streams: list[str] = Field(default=[])
    tests: list[str] = Field(default=[])
    author: str
    title: str
    journal: str = ""
    booktitle: str = ""
    institution: str = ""
    publisher: str = ""
    volume: str = ""
    number: str = ""
    pages: str = ""
    year: str = ""
    doi: str = ""

    def __str__(self) -> str:
        authors = self.author.split(" and ")
        issue = f"{self.volume}({self.number})" if self.number else self.volume
        venue = self.journal or self.booktitle or self.institution or self.publisher
        details = ", ".join(filter(None, [venue, issue, self.pages, self.year, self.doi and f"doi {self.doi}"]))
        return ". ".join(filter(None, [listing(authors, len(authors)), self.title, details])) + "."

    def bibtex(self) -> str:
        """
        >>> print(Work(key="k", author="A. Name", title="On SEA", year="2001").bibtex())
        @misc{k,
          author = {A. Name},
          title = {{On SEA}},
          year = {2001},
        }
        """
        fields = self.model_dump(exclude={"key", "methods", "streams", "tests"}, exclude_defaults=True)
        values = {name: latex_text(value).replace(r"\textendash{}", "--") for name, value in fields.items()}
        values["title"] = f"{{{values['title']}}}"  # Keeps its capitals.
        kind = next((kind for name, kind in _ENTRY_TYPES.items() if name in fields), "misc")
        return "\n".join([f"@{kind}{{{self.key},", *(f"  {name} = {{{v}}}," for name, v in values.items()), "}"])


@cache
def works() -> dict[str, Work]:
    entries = yaml.safe_load((TEMPLATES / "references.yaml").read_bytes())
    return {key: Work(key=key, **fields) for key, fields in entries.items()}


def cited(results: Results, text: str) -> dict[str, list[tuple[str, Work]]]:
    """Each subject with its work. A test is cited if the document's `text` names it."""
    ran = set(results.scores["method"])
    methods = [method.method.rpartition(":")[2] for method in results.study.methods if method.name in ran]
    # A user's own file has no credit, and may have any name.
    families = [facts.family for facts in results.streams.values() if facts.credit or facts.generated]
    tests = [test for work in works().values() for test in work.tests if test.casefold() in text.casefold()]
    return {
        "Methods": _subjects("methods", {m: METHODS[m].title if m in METHODS else m for m in methods}),
        "Streams": _subjects("streams", {family: family for family in families}),
        "Procedures": _subjects("tests", {test: test for test in tests}),
    }


def _subjects(kind: str, titles: dict[str, str]) -> list[tuple[str, Work]]:
    by_work = defaultdict(list)
    for name, title in titles.items():
        for work in works().values():
            if name in getattr(work, kind):
                by_work[work.key].append(title)
    return [(listing(subjects, len(subjects)), works()[key]) for key, subjects in by_work.items()]
