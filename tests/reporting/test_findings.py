"""The findings give the answer, and nothing else in a report says otherwise."""

import json
import re
import shutil
from itertools import product

import numpy as np
import pandas as pd
import pytest
from made_results import made_results
from made_runs import made
from support import ROOT

from driftstudy.metrics.registry import METRICS, score_columns
from driftstudy.reporting.claims import judge_claims
from driftstudy.reporting.comparisons import comparisons, place, settings
from driftstudy.reporting.conclusions import write_conclusions
from driftstudy.reporting.findings import summarise
from driftstudy.reporting.layout import read_provenance
from driftstudy.reporting.record import write_record
from driftstudy.reporting.results import Results
from driftstudy.reporting.tables.differences import leads_table, summary_table, versus_table, wilcoxon_table
from driftstudy.study.schema.outputs import Claim, TableEntry
from driftstudy.study.schema.study import Study
from driftstudy.study.scoring import score_stream


def runs(levels, streams=10, seed=0, **columns):
    """`columns` give further cells by method."""
    rng = np.random.default_rng(seed)
    return [
        {"stream": f"s{stream}", "method": method, "score": level + stream + rng.normal()}
        | {column: values[method] for column, values in columns.items()}
        for stream, (method, level) in product(range(streams), levels.items())
    ]


def texts(results, kind):
    return " ".join(finding.text for finding in summarise(results) if finding.kind == kind)


def opened(folder):
    return Results(folder, {"study": read_provenance(folder)["study"], "method_titles": {}, "published": {}})


@pytest.mark.parametrize(
    ("levels", "seconds", "answer"),
    [
        ({"dp": 80, "htnb": 70}, (1, 1), "Use dp."),
        ({"dp": 80, "htnb": 80}, (20, 2), "htnb and dp are too close to call; htnb is about 10 times cheaper."),
        ({"dp": 80, "htnb": 80}, (0.1, 0.001), "htnb and dp are too close to call."),
        ({"dp": 70, "majority": 80}, (1, 1), "No method is shown to beat the floor majority."),
        ({"dp": 80.3, "majority": 80}, (1, 1), "No method is shown to beat the floor majority."),
    ],
)
def test_the_findings_open_on_the_answer(levels, seconds, answer):
    results = made_results(runs(levels, seconds=dict(zip(levels, seconds, strict=True))))
    assert summarise(results)[0].text == answer


def test_a_bad_loss_and_who_ran_are_named():
    scores = runs({"dp": 80, "htnb": 60, "ddd": 50})
    scores[1]["score"] = 95
    results = made_results(scores[:-1])
    assert re.search(r"dp .* loses badly on 1 stream: s0 \(.* against 95.0 for htnb\)", texts(results, "weakness"))
    assert "fewer streams: ddd (9)" in texts(results, "certainty")


def test_each_ranking_set_has_its_own_answer():
    scores = runs({"dp": 80, "htnb": 70}) + [
        run | {"stream": f"other {run['stream']}", "drift": "gradual"} for run in runs({"dp": 70, "htnb": 80})
    ]
    sets = [{"name": "sudden", "where": {"drift": ""}}, {"name": "slow", "where": {"drift": "gradual"}}]
    results = made_results(scores, ranking={"sets": sets})
    assert [(found.set, found.leader) for found in comparisons(results)] == [("sudden", "dp"), ("slow", "htnb")]
    assert re.search("^Use dp.*'sudden'.*'slow'.*use htnb", texts(results, "answer"))


def test_a_constant_answer_is_a_floor_in_the_leading_metric():
    constants = {"constant_scores": {"given": {"no": {"cost": 0.553}, "yes": {"cost": 4.9}}}, "too_young": 1200}
    scores = runs({"dp": 0, "htnb": 0}, streams=1, cost={"dp": 0.559, "htnb": 0.9})
    results = made_results(scores, facts=constants, methods=["dp", {"name": "htnb", "decide": "alerts:0.01"}])
    assert texts(results, "answer") == "No method is shown to beat always answering 'no'."
    assert "the last 1,200 rows" in texts(results, "scope")
    assert any("flagging about 1% of rows for htnb" in note for note in summary_table(results).notes)


def test_a_log_goes_from_its_runs_to_a_sharp_answer(tmp_path):
    """dp is far ahead for seven tenths of the log, and then behind."""
    rng, rows = np.random.default_rng(0), 2000
    truth = rng.integers(0, 2, rows)
    errors = {"dp": np.where(np.arange(rows) < 1400, 0.05, 0.5), "htnb": 0.3}
    made_runs = [
        (
            {"stream": "s", "labels": "given", "method": method, "replicate": replicate},
            made(truth, truth ^ (rng.random(rows) < errors[method]))[0],
            "own",
        )
        for method, replicate in product(errors, range(3))
    ]
    part = score_stream(lambda _: made(truth, truth)[1], 1, made_runs, list(METRICS.values()), 0.999, None)
    study = Study(name="s", replicates=3, streams=[{"name": "s", "file": "s.csv"}], methods=list(errors))
    provenance = {"study": study.model_dump(mode="json"), "streams": {"s": part["stream"] | {"title": "Log"}}}
    tables = part | {"tuning": [], "severity": [], "drift": []}
    write_record(tmp_path, provenance | {"omitted_streams": {}}, tables, score_columns())
    write_conclusions(opened(tmp_path))
    findings = (tmp_path / "findings.txt").read_text(encoding="utf-8")
    assert findings.startswith("Use dp.\n")
    assert "htnb was ahead of dp in periods 8 to 10 of 10, from row 1,400" in findings
    (found,) = json.loads((tmp_path / "findings.json").read_bytes())
    means = pd.read_csv(tmp_path / "scores.csv").groupby("method")["accuracy"].mean()
    assert [found[key] for key in ("set", "labels", "metric", "leader", "tied")] == [
        "all",
        "given",
        "accuracy",
        "dp",
        [],
    ]
    assert found["differences"][0]["difference"] == pytest.approx(means["dp"] - means["htnb"])
    (tmp_path / "stretches.parquet").unlink()
    assert comparisons(opened(tmp_path))[0].tied == ["htnb"]


def assert_all_agree(results, settings_checked):
    """The summary, the leads, versus and wilcoxon tables and the verdicts, on each pair that several speak of."""
    summary, leads = summary_table(results), leads_table(results)
    for found in settings(results)[:settings_checked]:
        where = next(chosen.where for chosen in results.study.ranking.sets if chosen.name == found.set)
        where = where | {"labels": [found.labels]} | ({"stream": [found.stream]} if found.stream else {})
        name, leader, (rival, *_) = place(results, found), found.leader, found.leads
        shown = {row[1]: row[3:] for row in leads.rows if row[0] == name and row[1] != leader}
        keys = {"method": leader, "methods": list(found.means), "where": where}
        versus = {row[1]: row[2:] for row in versus_table(results, TableEntry(name="v", kind="versus", **keys)).rows}
        for method, cells in shown.items():
            assert versus[method][:-1] == cells[:-1]
            assert (versus[method][-1] == "better") == (cells[-1] == "worse") == (method not in found.tied)
        two = TableEntry(name="w", kind="wilcoxon", methods=[leader, rival], where=where)
        results.study.tables = [two]
        assert wilcoxon_table(results, two).rows[0][1:-1] == shown[rival][:-1]
        row = next(row for row in summary.rows if row[0] == name)
        assert shown[rival][1] in row
        assert (row[2] == "none") == (not found.tied)
        results.study.claims = [
            Claim(claim="first", test="ranks_first", **keys),
            Claim(claim="reversed", test="beats", method=rival, other=leader, where=where),
        ]
        assert list(judge_claims(results)["verdict"]) == [
            "inconclusive" if found.tied else "holds",
            "inconclusive" if rival in found.tied else "contradicted",
        ]


@pytest.mark.parametrize("seed", range(4))
def test_no_two_statements_disagree_where_the_gaps_are_marginal(seed):
    assert_all_agree(made_results(runs({"dp": 81.4, "ddd": 80.3, "htnb": 80, "majority": 79.7}, seed=seed)), 1)


@pytest.mark.parametrize("name", ["frontier", "osnn", "level-iw", "tracker"])
def test_the_shipped_archives_give_short_findings_that_their_tables_bear_out(name, tmp_path):
    results = opened(shutil.copytree(ROOT / "results" / "archive" / name, tmp_path / name))
    results.study.claims = []
    findings = summarise(results)
    assert sum(len(finding.text) for finding in findings) < 3000
    if name == "frontier":
        assert findings[0].text.startswith("Use relay")
        assert all(f"{peer} by " in texts(results, "certainty") for peer in comparisons(results)[0].leads)
    assert_all_agree(results, 1)
