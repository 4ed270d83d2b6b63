"""What the text of a cell means: a gap, a number, a level of a category, an identifier or a date."""

import math
import re
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError
from driftstudy.streams.io.table import LARGEST_EXACT, as_text


class NotPlain(Exception):
    """A cell needs more judgement than the fast path for one row has."""


# Gaps. Their spellings are compared in lower case.

MISSING_TEXT = frozenset({"", "?", "na", "n/a", "n.a.", "nan", "null", "#n/a", "<na>", "\\n", "nat"})
# These can be a category or a class, such as the fault "none", so they count as missing only among numbers.
MISSING_NUMBER = MISSING_TEXT | {"none", "nil", "missing", "unknown", "-", "--", "–", "—", "."}


def gap_spellings(spellings: Collection[str]) -> frozenset[str]:
    return frozenset({"", *(str(spelling).strip().lower() for spelling in spellings)})


def without(cells: pa.Array, gaps: frozenset[str]) -> pa.Array:
    """Trimmed, with the missing values as nulls."""
    trimmed = pc.utf8_trim_whitespace(cells)
    return blanked(trimmed, pc.is_in(pc.utf8_lower(trimmed), _usual_cases(gaps)))


def blanked(cells: pa.Array, gaps: pa.Array) -> pa.Array:
    return pc.if_else(gaps, pa.scalar(None, cells.type), cells) if pc.any(gaps).as_py() else cells


@lru_cache
def _usual_cases(spellings: frozenset[str]) -> pa.Array:
    return pa.array(sorted({case(text) for text in spellings for case in (str, str.upper, str.title)}))


# Numbers, as people write them: with either decimal mark, grouped digits, a currency or a percent sign.

OTHER_MARK = {".": ",", ",": "."}
MARKS = tuple(OTHER_MARK)
_TRIAL_CELLS = 500
_SPACER = "[ '’\u00a0\u202f]"  # noqa: RUF001
_DRESSING = "[$€£¥%]"


def _number_pattern(mark: str) -> str:
    point, other = re.escape(mark), re.escape(OTHER_MARK[mark])
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:(?:{other}|{_SPACER})[0-9]{{3}})+)"
    plain = rf"(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][+-]?[0-9]+)?"
    dressed = rf"(?:{_DRESSING}{_SPACER}?-?)?{plain}(?:{_SPACER}?{_DRESSING})?"
    return rf"(?:[+\-−]?(?:{dressed}|(?i:inf|infinity))|\({dressed}\))"


_NUMBER_PATTERNS = {mark: _number_pattern(mark) for mark in MARKS}
_ANY_NUMBER = re.compile("|".join(_NUMBER_PATTERNS.values()))


def is_number(cell: str | None) -> bool:
    return bool(cell and _ANY_NUMBER.fullmatch(cell.strip()))


def fit_mark(cells: pa.Array, mark: str) -> Array:
    """Which cells are numbers when `mark` is the decimal mark; missing cells count as numbers."""
    return np.asarray(pc.match_substring_regex(cells, f"^{_NUMBER_PATTERNS[mark]}$").fill_null(True))


def holds(cells: pa.Array, mark: str) -> Array:
    return np.asarray(pc.match_substring(cells, mark).fill_null(False))


def plain_numbers(cells: pa.Array, mark: str = ".", gaps: frozenset[str] = frozenset()) -> Array | None:
    """The fast path: None unless every cell is a number as a program writes it, or one of `gaps`."""
    if len(cells) > _TRIAL_CELLS and plain_numbers(cells[:_TRIAL_CELLS], mark, gaps) is None:  # Arrow is slow to fail.
        return None
    if not gaps:
        return _cast(cells, mark)
    # Gaps are looked for only if there may be some: a cell is no number, or a number such as -999 means a gap.
    values = None if _has_number(gaps) else plain_numbers(cells, mark)
    if values is None:
        return _cast(blanked(cells, pc.is_in(cells, _usual_cases(gaps))), mark)
    return values


def plain_number(cell: Any) -> float:
    if _is_exact_integer(cell) or (isinstance(cell, float) and not abs(cell) >= LARGEST_EXACT):
        return float(cell)
    raise NotPlain


def _is_exact_integer(cell: Any) -> bool:
    return type(cell) in (int, np.int64, np.int32) and abs(int(cell)) < LARGEST_EXACT


def _cast(cells: pa.Array, mark: str) -> Array | None:
    if mark == ",":
        if holds(cells, ".").any():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    try:
        return np.asarray(pc.cast(cells, pa.float64()))
    except pa.ArrowInvalid:
        return None


@lru_cache
def _has_number(spellings: frozenset[str]) -> bool:
    return any(map(is_number, spellings))


def to_numbers(cells: pa.Array, mark: str) -> Array:
    """For cells that all fit `mark`. A percentage keeps its face value.

    >>> to_numbers(pa.array(["1.200,5 €", "(3)", None]), ",").tolist()
    [1200.5, -3.0, nan]
    """
    bare = pc.replace_substring_regex(cells, f"{_SPACER}|{_DRESSING}|[{OTHER_MARK[mark]})]|^[+]", "")
    values = plain_numbers(pc.replace_substring(pc.replace_substring_regex(bare, "[−(]", "-"), "--", ""), mark)
    assert values is not None
    return values


def find_marks(samples: Iterable[pa.Array]) -> set[str]:
    """The decimal marks that some column can be read with and no other way."""
    marks: set[str] = set()
    for sample in samples:
        plain = plain_numbers(sample, gaps=MISSING_NUMBER) is not None
        if not plain or ("." not in marks and holds(sample, ".").any()):  # Plain numbers can show only the point.
            cells = without(sample, MISSING_NUMBER)
            complete = [mark for mark in MARKS if fit_mark(cells, mark).all()]
            if len(complete) == 1:
                marks.update(complete)
    return marks


# Levels and identifiers.

GAP = -1
FLAGS = dict.fromkeys(("true", "t", "yes", "y"), "1") | dict.fromkeys(("false", "f", "no", "n"), "0")
_PLAIN_NUMBER = re.compile(r"[+\-−]?[0-9]+([.,][0-9]*)?([eE][+-]?[0-9]{1,3})?")
_EMPTY_FRACTION = re.compile(r"[.,]0*$")
_BARE_NAME = re.compile(r"[\w:/-]+", re.ASCII)
Meaning = Decimal | str


@dataclass(frozen=True)
class Levels:
    """The names of a category's levels, or of the classes. Case, spacing and number format do not part them.

    Attributes:
        numeric: Whether every name is a number.
        exact: Whether the format declared the names, so that names which differ only in spelling are apart.

    >>> flag = Levels(("False", "True"))
    >>> [flag.code(spelling) for spelling in ("TRUE", "1.0", "no", "maybe")]
    [1, 1, 0, None]
    """

    names: tuple[str, ...]
    numeric: bool = False
    exact: bool = False

    def code(self, spelling: str) -> int | None:
        """The level of that name or, failing that, the only one that has that value in another type."""
        code = self._codes.get(self._key(spelling))
        return self._codes_by_value.get(self._value(spelling)) if code is None else code

    def codes(self, cells: pd.Series) -> tuple[Array, list[str]]:
        """`GAP` for a gap. Unknown names are numbered on from the known ones, and are returned too."""
        positions, spellings = pd.factorize(cells)
        codes = []
        new: dict[tuple[Meaning, str], int] = {}
        names: list[str] = []
        for spelling in map(str, spellings):
            code = self.code(spelling)
            if code is None:
                code = new.setdefault(self._key(spelling), len(self.names) + len(new))
                if len(new) > len(names):
                    names.append(spelling)
            codes.append(code)
        return np.array([*codes, GAP])[positions], names

    def plain(self, cell: Any) -> int:
        """The code of one cell that is a gap or a known level. Raises `NotPlain`."""
        if cell is None or (isinstance(cell, float) and math.isnan(cell)):
            return GAP
        if type(cell) in (str, bool) or _is_exact_integer(cell):
            spelling = str(cell)
            code = self.code(spelling)
            if code is not None and spelling == spelling.strip() and spelling.lower() not in MISSING_NUMBER:
                return code
        raise NotPlain

    def _key(self, spelling: str) -> tuple[Meaning, str]:
        meaning = _meaning(spelling, self.numeric)
        return meaning, _detail(spelling, self.exact) if meaning in self._shared_meanings else ""

    def _value(self, spelling: str) -> Meaning:
        text = spelling.strip().casefold()
        return _meaning(FLAGS.get(text, text) if self._is_flag else text, numeric=True)

    @cached_property
    def _shared_meanings(self) -> set[Meaning]:
        """Such as the value of the versions 1.1 and 1.10."""
        counts = Counter(_meaning(name, self.numeric) for name in self.names)
        return {meaning for meaning, count in counts.items() if count > 1}

    @cached_property
    def _is_flag(self) -> bool:
        return all(name.casefold() in FLAGS or _meaning(name, numeric=True) in (0, 1) for name in self.names)

    @cached_property
    def _codes(self) -> dict[tuple[Meaning, str], int]:
        return {self._key(name): code for code, name in enumerate(self.names)}

    @cached_property
    def _codes_by_value(self) -> dict[Meaning, int]:
        values = [self._value(name) for name in self.names]
        counts = Counter(values)
        return {value: code for code, value in enumerate(values) if counts[value] == 1}


def find_levels(
    cells: pd.Series, exact: bool = False, nominal: bool = False, unseen: Sequence[str] = ()
) -> tuple[Levels, Array, list[list[str]]]:
    """The levels, each cell's code, and the groups of spellings that were taken as one.

    Names sort by value if all are numbers, and else alphabetically. Each keeps its commonest spelling. 7 is 7.0,
    which is how programs write whole numbers in a column with gaps, but 1.1 is not 1.10.

    Args:
        nominal: Digits are names, so that 7 is not 007.
        unseen: Further names, which no cell need hold.

    >>> find_levels(pd.Series(["1.10", "1", "1.1", "1.0"]))[0].names
    ('1', '1.1', '1.10')
    """
    positions, uniques = pd.factorize(cells)
    spellings = [*map(str, uniques), *unseen]
    counts = np.bincount(positions[positions >= 0], minlength=len(spellings))
    numeric = all(_PLAIN_NUMBER.fullmatch(spelling) for spelling in spellings)
    groups = defaultdict(list)
    for index, spelling in enumerate(spellings):
        meaning = _meaning(spelling, numeric)
        detailed = exact or (isinstance(meaning, Decimal) and (nominal or meaning != meaning.to_integral_value()))
        groups[meaning, _detail(spelling, exact) if detailed else ""].append(index)
    tidy = numeric and not exact and len({meaning for meaning, _ in groups}) == len(groups)
    codes, names, merged = np.full(len(spellings) + 1, GAP), [], []
    for code, key in enumerate(sorted(groups)):
        members = groups[key]
        codes[members] = code
        name = spellings[min(members, key=lambda index: (-counts[index], spellings[index]))]
        names.append(_EMPTY_FRACTION.sub("", name) if tidy else name)
        if len(members) > 1:
            merged.append(sorted(spellings[index] for index in members))
    return Levels(tuple(names), numeric, exact), codes[positions], merged


@lru_cache(maxsize=2**17)  # A model's levels are keyed anew whenever it meets another.
def _meaning(spelling: str, numeric: bool) -> Meaning:
    if numeric and _PLAIN_NUMBER.fullmatch(spelling):
        return Decimal(_with_point(spelling))
    return " ".join(unicodedata.normalize("NFKC", spelling).casefold().split())


def _detail(spelling: str, exact: bool) -> str:
    return spelling if exact else _EMPTY_FRACTION.sub("", _with_point(spelling))


def _with_point(number: str) -> str:
    return number.replace(",", ".").replace("−", "-").removeprefix("+")


def identities(values: Any) -> list[str]:
    """Identifiers as text that matches whatever type carried them. A gap is empty.

    >>> identities([7, 7.0, " 7", "007", None])
    ['7', '7', '7', '007', '']
    """
    if isinstance(values, pd.Index):
        if values.dtype == np.int64:
            return list(map(str, values.tolist()))
        if len(values) == 1 and _is_bare(text := values[0]):
            return [text]
        values = pd.Series(values.to_flat_index())
    cells = values if isinstance(values, pd.Series) else pd.Series(list(values), dtype=object)
    if cells.dtype.kind == "f" and (cells.abs() >= LARGEST_EXACT).any():
        raise UserError(
            f"The identifier {cells.abs().max():.0f} is held as a float, which has lost its last digits. "
            "Give identifiers as integers or text."
        )
    texts = pc.utf8_trim_whitespace(pa.array(as_text(cells)).fill_null(""))
    return list(pc.replace_substring_regex(texts, r"^(-?\d+)\.0+$", r"\1").to_pylist())


def plain_identifier(cell: Any) -> Array | list[str]:
    """One cell, as an index takes it. Raises `NotPlain`."""
    if _is_exact_integer(cell):
        return np.array([cell], dtype=np.int64)
    if _is_bare(cell):
        return [cell]
    raise NotPlain


def _is_bare(cell: Any) -> bool:
    return type(cell) is str and bool(_BARE_NAME.fullmatch(cell))


# Dates. They are held as microseconds since 1970, and one without a zone counts as UTC.

MICROSECONDS = 1e6
DAY = 86_400 * MICROSECONDS
CLOCK_DAY = pd.Timestamp("1900-01-01").timestamp() * MICROSECONDS  # Where strptime puts a time that has no date.
_ISO = "ISO8601"
_PLAIN_ISO = re.compile(r"(?:19|20)\d\d-\d\d-\d\d(?:[ T]\d\d:\d\d:\d\d)?", re.ASCII)
_MOST_SHAPES = 30
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_WEEKDAY = "(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
DATE = re.compile(
    rf"(?:{_WEEKDAY},? )?(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d)"
    rf"|\d\d?[ -]{_MONTH}[ -]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})(?:$|[ T,])"
    r"|\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?(?i:[AP]M))?$"
)
ZONE = re.compile(r"(?::\d\d|\.\d+|[AaPp][Mm]) ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$")
_CLOCK = re.compile(
    r"(?<!\d)\d\d?:\d\d(?P<seconds>:\d\d)?(?:(?P<point>[.,])\d+)?(?:(?P<space> ?)(?P<half>(?i:[AP]M)))?"
    r"(?P<named> ?(?:UTC|GMT))?(?:(?P<before> ?)(?P<offset>Z|[+-]\d\d(?::?\d\d)?))?"
)
_DAY_FIRST, _MONTH_FIRST, _YEAR_FIRST = ("%d", "%m", "%y"), ("%m", "%d", "%y"), ("%y", "%m", "%d")
Order = tuple[str, str, str]


@dataclass(frozen=True)
class Dates:
    """`values` are NaN for a gap and for a cell that is `unread`. Those that are `doubtful` can be read two ways.

    `form` is a `strptime` format of the cells, and shows whether they put the day or the month first.
    """

    values: Array
    unread: Array
    doubtful: Array
    form: str | None = None


def read_dates(cells: pd.Series, form: str | None = None) -> Dates:
    """Every cell has a say, so the result does not depend on which is first. ISO dates are always read.

    A `form` is tried first, and settles the order of day and month for cells of any other shape.

    >>> dates = read_dates(pd.Series(["1/2/70 12:00 AM", "1/13/70 1:00 pm"]))
    >>> dates.form, (dates.values / DAY).round(2).tolist()
    ('%m/%d/%y %I:%M %p', [1.0, 12.54])
    """
    nowhere = np.zeros(len(cells), dtype=bool)
    if cells.dtype.kind == "M":
        return Dates(_microseconds(pd.to_datetime(cells, utc=True)), nowhere, nowhere)
    cells = as_text(cells).astype(object)
    if order := day_order(form):
        return _read_in_order(cells, order, form)
    readings = [_read_in_order(cells, _MONTH_FIRST, form)]
    if not day_order(readings[0].form) and not readings[0].unread.any():
        return readings[0]
    readings.append(_read_in_order(cells, _DAY_FIRST, form))
    best = min(readings, key=lambda reading: reading.unread.sum())
    doubtful = nowhere
    for rival in readings:
        if rival.unread.sum() == best.unread.sum():
            doubtful = doubtful | (np.abs(rival.values - best.values) > 0)
    if "%y" in (best.form or ""):
        # 24-01-13 may have its year first. Read the wrong way round, days become years and the log far longer.
        rival = _read_in_order(cells, _YEAR_FIRST, form)
        if rival.unread.sum() <= best.unread.sum() and _span(rival) < _span(best):
            doubtful = doubtful | (np.abs(rival.values - best.values) > 0)
    return Dates(best.values, best.unread, doubtful, best.form)


def plain_seconds(cell: Any, form: str | None) -> float:
    """One moment since 1970, by the arithmetic of `read_dates`. Raises `NotPlain`."""
    written = type(cell) is str and form in (None, _ISO) and _PLAIN_ISO.fullmatch(cell)
    if written or type(cell) in (datetime, pd.Timestamp):
        with suppress(ValueError):
            since = pd.Timestamp(cell).asm8 - np.datetime64(0, "s")
            return float(since / np.timedelta64(1, "us") / MICROSECONDS)
    raise NotPlain


def day_order(form: str | None) -> Order | None:
    """None for a format whose dates cannot be read in another order."""
    fields = tuple(re.findall("%[dmyY]", form or ""))
    if fields[-1:] == ("%Y",):
        fields = (*fields[:-1], "%y")
    return next((order for order in (_DAY_FIRST, _MONTH_FIRST, _YEAR_FIRST) if order == fields), None)


def _span(dates: Dates) -> float:
    return float(np.ptp(dates.values[~np.isnan(dates.values)]))


def _read_in_order(cells: pd.Series, order: Order, form: str | None) -> Dates:
    """The first cell that is still unread gives the next format to try."""
    values, unread = np.full(len(cells), np.nan), cells.notna().to_numpy(copy=True)
    untried, tried, used = unread.copy(), set[str](), list[str]()
    forms = [form] if form else []
    for _ in range(_MOST_SHAPES):
        for candidate in forms:
            rows = np.flatnonzero(unread)
            if candidate not in tried and len(rows):
                tried.add(candidate)
                values[rows] = _parsed(cells.iloc[rows], candidate)
                unread[rows] = np.isnan(values[rows])
                if not unread[rows].all():
                    used.append(candidate)
        untried &= unread
        if not untried.any():
            break
        example = cells.iloc[untried.argmax()]
        forms = _formats_like(example, order)
        if tried.issuperset(forms):  # Other cells of this shape would give nothing new either.
            shapes = as_text(cells[untried]).str.replace(r"\d", "0", regex=True)
            untried[untried] = (shapes != shapes.iloc[0]).to_numpy(dtype=bool)
    dateless = (values >= CLOCK_DAY) & (values < CLOCK_DAY + DAY)
    if len(used) > 1 and (~dateless & ~np.isnan(values)).any():  # Among dates, a time of day alone is a mistake.
        values[dateless], unread[dateless] = np.nan, True
    telling = next((candidate for candidate in used if day_order(candidate)), used[0] if used else None)
    return Dates(values, unread, np.zeros(len(cells), dtype=bool), telling)


def _parsed(cells: pd.Series, form: str) -> Array:
    try:
        return _microseconds(pd.to_datetime(cells, format=form, utc=True, errors="coerce"))
    except (ValueError, re.error) as error:
        raise UserError(f"time_format is not valid: {error}.") from None


def _microseconds(times: pd.Series) -> Array:
    return np.asarray((times - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(microseconds=1), dtype=float)


def _formats_like(cell: str, order: Order) -> list[str]:
    """By the cell's shape alone. pandas goes by its values too, and so misses `1 PM` or takes `May` for a full name."""
    forms = [_ISO] if re.match(r"\d{4}-\d\d", cell) else []
    if own := _format_of_shape(cell, order):
        return [*forms, own]
    with warnings.catch_warnings(action="ignore"):
        guess = guess_datetime_format(cell, dayfirst=order == _DAY_FIRST and not re.match(r"\d{4}", cell))
    if guess and day_order(guess) in (None, order):
        forms.append(guess)
    return forms


def _format_of_shape(cell: str, order: Order) -> str | None:
    if "%" in cell:
        return None
    form = _CLOCK.sub(_clock_format, cell, count=1)
    form = re.sub(rf"\b{_WEEKDAY}\b", lambda name: "%a" if len(name[0]) == len("Mon") else "%A", form, count=1)
    form, named = re.subn(rf"\b{_MONTH}\b", lambda name: "%b" if len(name[0]) == len("Jan") else "%B", form, count=1)
    if re.search("[A-Za-z]", re.sub("%.|UTC|GMT|T", "", form)):
        return None
    digits = "".join("Y" if len(run) == 4 else "n" if len(run) <= 2 else "?" for run in re.findall(r"\d+", form))
    fields: dict[str, Sequence[str]]
    if named:
        fields = {"nY": ("%d", "%Y"), "Yn": ("%Y", "%d"), "nn": ("%d", "%y")}
    else:
        fields = {"Ynn": ("%Y", "%m", "%d"), "nnn": order}
        if order != _YEAR_FIRST:
            fields["nnY"] = (*order[:2], "%Y")
        if "%M" in form:
            fields[""] = ()
    if digits not in fields:
        return None
    remaining = iter(fields[digits])
    return re.sub(r"\d+", lambda _: next(remaining), form)


def _clock_format(clock: re.Match[str]) -> str:
    parts = ["%I:%M" if clock["half"] else "%H:%M"]
    if clock["seconds"]:
        parts.append(":%S")
    if clock["point"]:
        parts.append(f"{clock['point']}%f")
    if clock["half"]:
        parts.append(f"{clock['space']}%p")
    if clock["named"]:
        parts.append(clock["named"])
    if clock["offset"]:
        parts.append(f"{clock['before']}%z")
    return "".join(parts)
