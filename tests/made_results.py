"""Results made of given scores, so that what is concluded from them has a known answer."""

from pathlib import Path

import pandas as pd

from driftstudy.metrics.registry import METRICS, TEXT_COLUMNS
from driftstudy.reporting.layout import FORMAT_VERSION
from driftstudy.reporting.results import Results
from driftstudy.study.schema.study import Study

_RUN = {"labels": "given", "labelling": "given", "drift": "", "replicate": 0, "rows": 10**5, "seconds": 1.0}


def run_table(rows):
    """`score` stands for both plain and prequential accuracy."""
    blank = dict.fromkeys(METRICS, float("nan")) | dict.fromkeys(TEXT_COLUMNS, "") | _RUN
    return pd.DataFrame(
        blank | dict.fromkeys(("accuracy", "prequential_accuracy"), row.get("score", float("nan"))) | row
        for row in rows
    )


def made_results(scores, periods=None, facts=None, stretches=None, **keys):
    """`facts` apply to every stream, and `keys` are the study's."""
    table = run_table(scores)
    names, methods = (list(table[column].unique()) for column in ("stream", "method"))
    streams = [{"name": name, "file": "log.csv"} for name in names]
    study = Study.model_validate({"name": "s", "streams": streams, "methods": methods, **keys}).model_dump()
    usual = {"rows": 10**5, "features": 2, "classes": ["no", "yes"], "positive": "yes"}
    results = Results(Path(), {"study": study, "method_titles": {}, "published": {}})
    results.provenance = {
        "format_version": FORMAT_VERSION,
        "study": study,
        "streams": {name: {"title": name} | usual | (facts or {}) for name in names},
        "omitted_streams": {},
    }
    results.scores, results.recorded = table, set(table)
    nothing = table.assign(period=0, stretch=0)[:0]
    results.periods, results.stretches = (run_table(rows) if rows else nothing for rows in (periods, stretches))
    results.drift = {}
    return results
