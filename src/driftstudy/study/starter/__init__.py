"""The study file and learner that `driftstudy init` writes, and what it assumes of the data."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from driftstudy.base.arrays import UNLABELLED
from driftstudy.base.errors import UserError
from driftstudy.base.files import write_text
from driftstudy.base.seeds import USER_DATA, Seeds
from driftstudy.evaluation.tuning import judged_rows, tuning_task
from driftstudy.metrics.balance import rare_class
from driftstudy.streams.io import inspection
from driftstudy.streams.io.columns import OneClass
from driftstudy.streams.io.files import stream_name
from driftstudy.streams.io.history import History, read_history
from driftstudy.streams.io.schema import SCORE
from driftstudy.streams.io.sources import ID_NAME
from driftstudy.streams.labelling import Labelling, step_bounds
from driftstudy.streams.loading import configure

_LABELS = ["given", "uniform:0.5", "uniform:0.2"]
_TUNED_SHARE = 0.2
_LONGEST_WAIT = 0.1  # As a share of the log. Until it is over, methods know one class alone.
_UNREPORTED = "other"
_OUTPUT_NAME = re.compile(r"(?i)score|proba?(bility)?(?![a-z])|pred(ict(ed|ion))?(?![a-z])")
_LONGEST_FOLDER = 50


def write_starter(data: Path | None, options: dict[str, Any], say: Callable[[str], None] = print) -> list[Path]:
    """Nothing is written if either file exists. `say` gets each assumption."""
    study, learner = Path("study.yaml"), Path("my_learner.py")
    existing = [str(path) for path in (study, learner) if path.exists()]
    if existing:
        raise UserError(f"{' and '.join(existing)} would be overwritten. Move them, or run this in another folder.")
    if data is None:
        fields = _for_generated_streams()
    else:
        draft = _Draft(data, dict(options))
        history = draft.complete()
        fields = _for_file(draft, history)
        say("Assumed, for you to check:" if draft.reasons else "Nothing had to be assumed.")
        for key, reason in draft.reasons.items():
            say(f"  {key}: {_text(draft.keys[key])}  {reason}")
        for note in [*history.notes, *inspection.suspicions(history)]:
            say(f"Warning: {note}")
    templates = Path(__file__).parent
    write_text(study, Template((templates / "study.yaml.txt").read_text(encoding="utf-8")).substitute(fields))
    write_text(learner, (templates / "learner.py.txt").read_text(encoding="utf-8"))
    return [study, learner]


@dataclass
class _Draft:
    """A stream's keys. `reasons` explains each that the user did not give."""

    data: Path
    keys: dict[str, Any]
    reasons: dict[str, str] = field(default_factory=dict)

    def complete(self) -> History:
        """Adds the keys that the data call for, and reads them with those."""
        history = self._first_reading()
        if "otherwise" not in self.keys:  # A list of positives may have no label column to name.
            self._assume("target", history.schema.target, "The last column that has no other job.")
        self._find_times(history)
        self._find_index(history)
        history = self._read()
        self._find_silent_class(history)
        self._find_logged(history)
        history = self._read()
        self._find_leaks(history)
        self._find_positive(history)
        return self._read()

    def _read(self, **further: Any) -> History:
        return read_history(self.data, **self.keys | further)

    def _assume(self, key: str, value: Any, reason: str) -> None:
        if key not in self.keys:
            self.keys[key], self.reasons[key] = value, reason

    def _first_reading(self) -> History:
        try:
            return self._read()
        except OneClass:
            if "label_key" not in self.keys or "otherwise" in self.keys:
                raise
        self._assume("otherwise", {"label": _UNREPORTED, "after": 1}, "The file of labels reports one class alone.")
        return self._read()

    def _find_times(self, history: History) -> None:
        if history.likely_time is None or ("arrival" in self.keys and history.schema.time is None):
            return
        clock = history.schema.clock
        self._assume("time", [history.likely_time, clock] if clock else history.likely_time, "When each row happened.")
        if history.likely_arrivals:
            reason = "It follows the time, so it may say when each label became known."
            self._assume("arrival", history.likely_arrivals[0], reason)

    def _find_index(self, history: History) -> None:
        """The first likely column whose values recur only in rows that are repeats."""
        if "index" in self.keys:
            return
        likely = [column.name for column in history.columns if column.kind == "identifier"]
        counters = inspection.counters(history)
        for column, values in history.features:
            named = ID_NAME.search(column.name) and len(np.unique(values)) >= len(values) / 2
            if (named or column.name in counters) and (values == np.round(values)).all():
                likely.append(column.name)
        likely.sort(key=lambda name: not ID_NAME.search(name))
        if "label_key" in self.keys:
            likely.insert(0, self.keys["label_key"])
        for name in likely:
            if name not in self._used():
                with suppress(UserError):
                    self._read(index=name)
                    self._assume("index", name, "It identifies rows.")
                    return

    def _find_silent_class(self, history: History) -> None:
        stream = history.outline
        silent = _UNREPORTED if "otherwise" in self.reasons else inspection.silent_class(stream)
        if silent is None:
            return
        if history.schema.arrival is None:
            raise UserError(
                f"{self.data}: The file of labels reports one class alone, and not when. Say what the other rows are, "
                "and after how long, as in --read 'otherwise={label: legit, after: 30d}'."
            )
        (reported,) = set(stream.classes) - {silent}
        wait, share = inspection.usual_wait(stream, reported, most=_LONGEST_WAIT)
        self.keys["otherwise"] = {"label": silent, "after": wait}
        self.reasons["otherwise"] = (
            f"Only {reported!r} is ever reported, and {share:.0%} of the reports come by that age."
        )

    def _find_logged(self, history: History) -> None:
        classes, found = history.schema.labels, []
        for column, values in history.features:
            if not _OUTPUT_NAME.search(column.name) or column.name in self._used():
                continue
            if column.levels is not None:
                fits = all(classes.code(level) is not None for level in column.levels.names)
            else:
                fits = len(classes.names) == 2 and np.nanmin(values) >= 0 and np.nanmax(values) <= 1
            if fits:
                found.append(column.name)
        if 0 < len(found) < len(history.features):
            reason = "It looks like the output of a model that you run, so it is a method to beat, and no feature."
            self._assume("logged", found, reason)

    def _find_leaks(self, history: History) -> None:
        reasons = {name: f"{name!r} only numbers the rows." for name in inspection.counters(history)}
        giveaways = {
            name: f"{name!r} gives the label away: {how}." for name, how in inspection.giveaways(history).items()
        }
        if len(reasons) + len(giveaways) < len(history.features):
            reasons |= giveaways
        reasons = {name: reason for name, reason in reasons.items() if name not in self._used()}
        if 0 < len(reasons) < len(history.features):
            self.keys["ignore"] = [*self.keys.get("ignore", ()), *reasons]
            self.reasons["ignore"] = " ".join(reasons.values())

    def _find_positive(self, history: History) -> None:
        stream = history.outline
        if len(stream.classes) != 2:
            return
        counts = np.bincount(stream.y[stream.y != UNLABELLED], minlength=2)
        positive, reason = (0 if counts[0] < counts[1] else 1), "The class with fewer rows."
        scores = [name for name, kind in history.schema.logged.items() if kind == SCORE]
        if scores and counts.all():
            score = stream.logged[scores[0]][:, stream.positive]
            scored = int(np.nanmean(score[stream.y == 1]) > np.nanmean(score[stream.y == 0]))
            if scored != positive and rare_class(counts.tolist()) is None:
                positive, reason = scored, f"The class for which {scores[0]!r} is high."
            elif scored != positive and "logged" in self.reasons:
                del self.reasons["logged"]
                del self.keys["logged"]  # Such as a credit score: it is low for the class to find, so it is an input.
        self._assume("positive", stream.classes[positive], reason)

    def _used(self) -> set[Any]:
        """The columns that a key has given a job."""
        named = [self.keys.get("time"), self.keys.get("arrival"), *self.keys.get("costs", {}).values()]
        return {name for name in (*named, *self.keys.get("nominal", ())) if isinstance(name, str)}


def _for_generated_streams() -> dict[str, str]:
    streams = "  - sine1\n  - sea1-gradual\n  # - {name: pumps, file: data/pumps.csv, target: fault, score_from: 0.2}"
    return {
        "name": "my-study",
        "streams": streams,
        "labels": _text(["uniform:0.05", "uniform:0.2"]),
        "tuning": _tuning(True),
        "incumbents": "",
    }


def _for_file(draft: _Draft, history: History) -> dict[str, str]:
    # A log that says when its labels came asks what those labels allow.
    labels = _LABELS if history.outline.arrival is None else _LABELS[:1]
    name, tunable = stream_name(str(draft.data)), _is_tunable(history, labels)
    lines = [f"  - name: {_text(name)}", f"    file: {_text(os.path.relpath(draft.data))}"]
    for key, value in draft.keys.items():
        comment = f"  # {' '.join(draft.reasons[key].split())}" if key in draft.reasons else ""
        lines.append(f"    {key}: {_text(value)}{comment}")
    score_from = f"score_from: {_TUNED_SHARE}  # Earlier rows are for tuning, and unscored."
    lines.append(f"    {score_from}" if tunable else f"    # {score_from}")
    incumbents = [
        f"  - {{name: {_text(f'logged {column}')}, method: logged, params: {{column: {_text(column)}}}}}  # In use.\n"
        for column in draft.keys.get("logged", ())
    ]
    folder = re.sub(r"\W+", "-", name).strip("-")[:_LONGEST_FOLDER]
    return {
        "name": _text(folder if folder.casefold() not in ("", "archive") else "my-study"),
        "streams": "\n".join(lines),
        "labels": _text(labels),
        "tuning": _tuning(tunable),
        "incumbents": "".join(incumbents),
    }


def _is_tunable(history: History, labellings: list[str]) -> bool:
    stream = configure(history.stream("data"), score_from=_TUNED_SHARE)
    try:
        step_bounds(stream, Labelling("given"), None)
        return stream.score_from > 0 and all(
            len(judged_rows(tuning_task(stream, labels, Seeds(1, USER_DATA, 0), None), oracle=False))
            for labels in labellings
        )
    except UserError:
        return False


def _tuning(enabled: bool) -> str:
    line = "tune: {rate: {log_uniform: [0.005, 0.5]}}"
    return f"    {line}" if enabled else f"    # {line}  # The first rows have too few labels to tune on."


def _text(value: Any) -> str:
    """JSON is valid YAML, and keeps any name a string."""
    return json.dumps(value, ensure_ascii=False)
