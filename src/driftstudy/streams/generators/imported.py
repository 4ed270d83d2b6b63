"""A generator from outside the project: a River dataset, or a user's function of a seed."""

import copy
import inspect
import re
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import chdir, contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from driftstudy.base.arrays import UNLABELLED
from driftstudy.base.errors import UserError
from driftstudy.base.seeds import derive_seed
from driftstudy.base.user_code import load_object
from driftstudy.base.validation import Count
from driftstudy.streams.generators.base import Generator
from driftstudy.streams.io.schema import FittedSchema
from driftstudy.streams.io.sources import to_frame
from driftstudy.streams.io.values import find_levels
from driftstudy.streams.stream import UNKNOWN, Stream

Pair = tuple[Any, Any]
_SEED = re.compile(r"seed(_\w+)?|random_state")  # River has seed_model and seed_sample, for example.
_FEWEST_READ = 1000  # So that a class beyond those that have shares is likely to show.
PATIENCE = 100_000  # The rows to read in search of one class.


class Imported(Generator):
    """`source` is called with `seed`, `params` and, if it has that parameter, `rows`.

    It returns (X, y), a DataFrame whose last column is the label, or an iterable of (features, label) pairs.
    """

    source: str
    rows: Count | None = None
    params: dict[str, Any] = Field(default_factory=dict)

    def make(self, seed: int) -> Stream:
        shares, noise = np.random.default_rng(derive_seed(seed, "labels")).spawn(2)
        with self._speaking(), chdir(Path.cwd()):
            made = _call(self.source, self.params, seed, self.rows)
            _, stream = FittedSchema.fit(self._table(made, shares), name=self.source, target=-1, nominal=[-1])
        y = np.where(stream.y == UNLABELLED, UNLABELLED, self.add_noise(noise, stream.y, len(stream.classes)))
        return replace(stream, y=y, file_rows=None)

    def n_classes(self) -> None:
        return None

    def shape(self) -> tuple[int, int]:
        return self.rows or 0, 1

    def drift(self) -> str:
        return UNKNOWN

    def _table(self, made: Any, rng: np.random.Generator) -> pd.DataFrame:
        if isinstance(made, pd.DataFrame) or (isinstance(made, tuple) and len(made) == 2):
            table = made if isinstance(made, pd.DataFrame) else to_frame(*made)[0]
            if self.class_shares is None:
                return table
            made = ((dict(zip(table, row[:-1], strict=False)), row[-1]) for row in table.itertuples(index=False))
        elif isinstance(made, np.ndarray | str | Mapping) or not isinstance(made, Iterable):
            raise UserError(
                f"It returned {type(made).__name__}. Return (X, y), a DataFrame whose last column is the label, "
                "or (features, label) pairs."
            )
        # Copied, as a generator may fill in the same object for every row.
        pairs = ((dict(x if isinstance(x, Mapping) else enumerate(x)), label) for x, label in made)
        if self.class_shares is not None:
            return to_frame(self._with_shares(pairs, rng))[0]
        rows = len(made) if isinstance(made, list) else self._rows("gives its rows one by one, perhaps without end")
        return to_frame(islice(pairs, rows))[0]

    def _rows(self, reason: str) -> int:
        if self.rows is None:
            raise UserError(f"It {reason}, so say how many to take, such as `rows: 10000`.")
        return self.rows

    def _with_shares(self, pairs: Iterator[Pair], rng: np.random.Generator) -> Iterator[Pair]:
        """Draws each row's class, and passes over the source's rows until one has it."""
        rows, n_classes, read = self._rows("has class_shares"), len(self.listed_shares()[0]), []
        labels: dict[Any, Any] = {}
        for pair in islice(pairs, PATIENCE):
            read.append(pair)
            if not pd.isna(pair[1]):
                labels[pair[1]] = None
            if len(labels) >= n_classes and len(read) >= _FEWEST_READ:
                break
        classes, codes, _ = find_levels(pd.Series([str(label) for label in labels]))
        if len(classes.names) != n_classes:
            raise UserError(
                f"Its first {len(read):,} rows have the classes {list(classes.names)}. Give a share for each."
            )
        code_of, pairs = dict(zip(labels, codes, strict=True)), chain(read, pairs)
        for row, wanted in enumerate(self.draw_classes(rng, rows, n_classes)):
            found = next((pair for pair in islice(pairs, PATIENCE) if code_of.get(pair[1]) == wanted), None)
            if found is None:
                raise UserError(
                    f"It ran out of the class {classes.names[wanted]!r} after {row:,} rows, as class_shares passes "
                    "rows over. Lower `rows`, or have it make more through `params`."
                )
            yield found

    @contextmanager
    def _speaking(self) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            raise UserError(f"The generator {self.source}: {error}") from error
        except (Exception, SystemExit) as error:
            theirs = [f for f in traceback.extract_tb(error.__traceback__) if f.filename != __file__]
            place = f" ({Path(theirs[0].filename).name}, line {theirs[0].lineno})" if theirs else ""
            raise UserError(
                f"The generator {self.source} failed with {type(error).__name__}: {error}{place}"
            ) from error


def _call(source: str, params: Mapping[str, Any], seed: int, rows: int | None = None) -> Any:
    """A parameter that is a mapping with `generator` is itself called, as River's ConceptDriftStream needs."""
    function = load_object(source)
    arguments = {
        name: _call(value["generator"], value.get("params", {}), derive_seed(seed, name))
        if isinstance(value, Mapping) and "generator" in value and set(value) <= {"generator", "params"}
        else copy.deepcopy(value)
        for name, value in params.items()
    }
    accepted = inspect.signature(function).parameters
    free = [name for name in accepted if _SEED.fullmatch(name) and name not in params]
    if not free:
        raise UserError(
            f"{source} needs a parameter `seed`, from which it draws all its random numbers, and which `params` "
            "leaves unset. Each replicate then gets its own."
        )
    seeds = {name: derive_seed(seed, name) if len(free) > 1 else seed for name in free}
    return function(**(seeds | ({"rows": rows} if rows and "rows" in accepted else {}) | arguments))
