"""Which job each of a table's columns has: the label, the time, an identifier, a feature or none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from driftstudy.base.errors import UserError
from driftstudy.streams.io.columns import Missing
from driftstudy.streams.io.table import ONE_HOT_LIMIT, RawTable, as_text

ColumnName = int | str
WITH_THE_LABEL = "came with the label"


@dataclass(frozen=True)
class Keys:
    """A study file's keys for the columns of a file. `labelled` is False if it has no labels, and None if unsure."""

    target: ColumnName | None = None
    time: ColumnName | Sequence[ColumnName] | None = None
    arrival: ColumnName | None = None
    index: ColumnName | None = None
    label_key: str | None = None
    ignore: Sequence[ColumnName] = ()
    nominal: Sequence[ColumnName] = ()
    logged: Sequence[str] = ()
    missing: Missing = None
    decimal: str | None = None
    time_format: str | None = None
    one_hot_limit: int = ONE_HOT_LIMIT
    classes: Sequence[str] = ()
    positive: str | None = None
    otherwise: Mapping[str, Any] | None = None
    costs: Mapping[str, float | str] | None = None
    labelled: bool | None = True


@dataclass
class Roles:
    """Columns by position. `jobs` has every column that is not left to be a feature, with the reason."""

    jobs: dict[int, str] = field(default_factory=dict)
    nominal: set[int] = field(default_factory=set)
    logged: dict[str, int] = field(default_factory=dict)
    costs: dict[str, int] = field(default_factory=dict)
    index: int | None = None

    def column(self, job: str) -> int | None:
        return next((index for index, own in self.jobs.items() if own == job), None)

    def free(self, table: RawTable) -> list[int]:
        return [index for index in range(len(table.names)) if index not in self.jobs]


def assign_roles(table: RawTable, keys: Keys) -> Roles:
    """Unless named, the label is the last column that has no other job. Nothing else that came with it is a feature."""
    roles = Roles({table.find(column, "ignored"): "ignored" for column in keys.ignore})
    roles.nominal = {table.find(column, "nominal") for column in keys.nominal}
    times = list(keys.time) if isinstance(keys.time, list | tuple) else [keys.time]
    named = dict(zip(("time", "time of day"), times, strict=False))
    named |= {"arrival": keys.arrival, "label": keys.target if table.label is None else table.label}
    for job, column in named.items():
        if column is not None:
            index = table.find(column, job)  # type: ignore[arg-type]
            if index in roles.jobs:
                raise UserError(f"The column {table.names[index]!r} is both {roles.jobs[index]} and {job}. Choose one.")
            roles.jobs[index] = job
    if keys.index is not None:
        roles.index = _known_beforehand(table, roles, keys.index, "index")
        roles.jobs.setdefault(roles.index, "index")
    if keys.label_key is not None and table.find(keys.label_key, "label_key") not in roles.nominal:
        roles.jobs.setdefault(table.find(keys.label_key, "label_key"), "label key")
    for name in keys.logged:
        roles.logged[name] = _known_beforehand(table, roles, name, "logged")
        roles.jobs[roles.logged[name]] = "logged"
    for cost, amount in (keys.costs or {}).items():
        if isinstance(amount, str):
            roles.costs[cost] = _known_beforehand(table, roles, amount, "costs")
    if keys.labelled is not False and named["label"] is None:
        _choose_label(table, roles, keys)
    for index in table.borrowed:
        roles.jobs.setdefault(index, WITH_THE_LABEL)
    if not roles.logged and not set(roles.free(table)) - table.indexes:
        wanted = "a column to learn from" if keys.labelled is False else "a label column and at least one more"
        advice = "If its columns ran together, set `delimiter` or `encoding`." if len(table.names) == 1 else ""
        raise UserError(f"It needs {wanted}. {advice or 'Each of its columns has another job.'}")
    return roles


def _known_beforehand(table: RawTable, roles: Roles, column: ColumnName, key: str) -> int:
    index = table.find(column, key)
    if index in table.borrowed or roles.jobs.get(index) in ("label", "arrival"):
        raise UserError(
            f"The column {table.names[index]!r} is known only with the label, so it cannot be in `{key}`. "
            "Name one that a row has from the start."
        )
    return index


def _choose_label(table: RawTable, roles: Roles, keys: Keys) -> None:
    free = [index for index in table.positions() if index not in roles.jobs and index not in roles.costs.values()]
    if table.mentioned is not None and keys.otherwise and not set(free) & set(table.borrowed):
        # A list of positives needs no column that says so.
        others = [name for name in (keys.positive, *keys.classes) if name not in (None, keys.otherwise["label"])]
        table.columns.append(
            as_text(pd.Series(others[0] if others else "positive", range(len(table)))).where(table.mentioned)
        )
        table.names.append("label")
        free.append(len(table.names) - 1)
    # Where it is unsure whether there are labels, the only column to learn from is none.
    if free and (keys.labelled or roles.logged or len(set(roles.free(table)) - table.indexes) > 1):
        roles.jobs[free[-1]] = "label"
