"""The study file and learner that `driftstudy init` writes."""

import json
import os
import re
from pathlib import Path
from string import Template
from typing import Any

from driftstudy.base.errors import UserError
from driftstudy.base.files import write_text
from driftstudy.base.seeds import USER_DATA, Seeds

_LABELS = ["given", "uniform:0.5", "uniform:0.2"]
_TUNED_SHARE = 0.2


def write_starter(data: Path | None, options: dict[str, Any]) -> list[Path]:
    """Nothing is written if either file exists."""
    study, learner = Path("study.yaml"), Path("my_learner.py")
    if existing := [str(path) for path in (study, learner) if path.exists()]:
        raise UserError(f"{' and '.join(existing)} would be overwritten. Move them, or run this in another folder.")
    fields = _for_file(data, options) if data else _for_generated_streams()
    templates = Path(__file__).parent
    write_text(study, Template((templates / "study.yaml.txt").read_text(encoding="utf-8")).substitute(fields))
    write_text(learner, (templates / "learner.py.txt").read_text(encoding="utf-8"))
    return [study, learner]


def _for_generated_streams() -> dict[str, str]:
    streams = "  - sine1\n  - sea1-gradual\n  # - {name: pumps, file: data/pumps.csv, target: fault, score_from: 0.2}"
    return {
        "name": "my-study",
        "streams": streams,
        "labels": _text(["uniform:0.05", "uniform:0.2"]),
        "tuning": _tuning(True),
    }


def _for_file(data: Path, options: dict[str, Any]) -> dict[str, str]:
    import numpy as np

    from driftstudy.evaluation.tuning import judged_rows, tuning_task
    from driftstudy.streams.io.dataset import read_dataset
    from driftstudy.streams.io.features import encode
    from driftstudy.streams.io.files import stream_name
    from driftstudy.streams.labelling import Labelling, step_bounds
    from driftstudy.streams.loading import configure

    stream = configure(encode(read_dataset(data, **options), data.name), score_from=_TUNED_SHARE)
    try:
        step_bounds(stream, Labelling("given"), None)
        tunable = stream.score_from > 0 and all(
            len(judged_rows(tuning_task(stream, labels, Seeds(1, USER_DATA, 0), None), oracle=False))
            for labels in _LABELS
        )
    except UserError:
        tunable = False
    name = stream_name(str(data))
    keys = {"file": os.path.relpath(data), **options, "scaling": "robust"}
    if len(stream.classes) == 2:
        keys["positive"] = stream.classes[min((0, 1), key=lambda code: (np.sum(stream.y == code), -code))]
    lines = [f"  - name: {_text(name)}", *(f"    {key}: {_text(value)}" for key, value in keys.items())]
    lines.append(
        f"    {'' if tunable else '# '}score_from: {_TUNED_SHARE}  # Earlier rows are for tuning, and unscored."
    )
    hints = {
        "target": "fault  # By default, the last column.",
        "time": "timestamp  # Orders the rows.",
        "ignore": "[id]",
    }
    lines += [f"    # {key}: {hint}" for key, hint in hints.items() if key not in options]
    folder = re.sub(r"\W+", "-", name).strip("-")[:50]
    return {
        "name": _text(folder if folder.casefold() not in ("", "archive") else "my-study"),
        "streams": "\n".join(lines),
        "labels": _text(_LABELS),
        "tuning": _tuning(tunable),
    }


def _tuning(enabled: bool) -> str:
    line = "tune: {rate: {log_uniform: [0.005, 0.5]}}"
    return f"    {line}" if enabled else f"    # {line}  # The first rows have too few labels to tune on."


def _text(value: Any) -> str:
    """JSON is valid YAML, and keeps any name a string."""
    return json.dumps(value, ensure_ascii=False)
