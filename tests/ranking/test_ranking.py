import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import ROOT, published

from driftstudy import UserError, rank
from driftstudy.ranking.blocks import Blocks
from driftstudy.ranking.ranks import friedman_nemenyi
from driftstudy.ranking.scott_knott import a12, estimate, scott_knott
from driftstudy.study.score_files import read_scores

# Computed by the R package ScottKnott 1.4-0.
CASES = json.loads((ROOT / "tests" / "data" / "scott_knott_cases.json").read_text())
METHODS = ["htnb", "ozabag", "oaue", "rcd", "ddd", "dp", "osnn"]


def tidy(data, metric="prequential_accuracy"):
    rows = [(str(block), method, score) for method, scores in data.items() for block, score in enumerate(scores)]
    return pd.DataFrame(rows, columns=["stream", "method", metric]).astype({metric: float})


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_reference_cases(case):
    blocks = case["design"] != "completely_randomised"
    for scores in (tidy(case["data"]), tidy(case["data"])[::-1]):
        assert rank(scores, alpha=case["alpha"], blocks=blocks).ranks == case["expected_rank"]
    matrix = pd.DataFrame({name: pd.Series(scores, dtype=float) for name, scores in case["data"].items()}).to_numpy()
    assert scott_knott(estimate(matrix, blocks), case["alpha"])[1] == pytest.approx(case["lambdas"], abs=1e-4)


UNIFORM = "table in ('VII', 'VIII', 'IX')"


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        *((f"{UNIFORM} and labels == 'uniform:{share}'", "2221111") for share in (0.05, 0.1, 0.2)),
        ("table == 'VII'", "2221111"),
        ("table == 'VIII'", "2221111"),
        (UNIFORM, "2221111"),
        ("table == 'IX'", "1111111"),
        *(
            (f"{UNIFORM} and stream.str.startswith('{family}')", ranks)
            for family, ranks in (
                ("sine", "3331112"),
                ("agrawal", "2222221"),
                ("sea", "1121111"),
                ("stagger", "4443112"),
            )
        ),
        ("table in ('X', 'XI', 'XII')", "2222221"),
    ],
)
def test_the_osnn_papers_ranks_follow_from_its_means(rows, expected):
    ranks = rank(published("osnn_scores").query(rows), "published", blocks=False, unit="stream_and_labelling").ranks
    assert "".join(str(ranks[method]) for method in METHODS) == expected


def test_replicates_are_averaged_and_are_not_blocks():
    ranking = rank(pd.concat([tidy({"a": [80 + i], "b": [70 + i], "c": [70 + i]}) for i in range(5)]))
    assert (ranking.ranks, ranking.means["a"], ranking.test) == ({"a": 1, "b": 2, "c": 2}, 82, "not tested")


def test_edge_cases():
    assert set(rank(tidy({"a": [1, 1], "b": [2, 2], "c": [3, 3]}), blocks=False).ranks.values()) == {1}
    assert set(rank(tidy({"a": [0.1, 0.2, 0.3] * 9, "b": [0.3, 0.2, 0.1] * 9})).ranks.values()) == {1}
    assert rank(tidy({"fast": [1, 2, 1, 2], "slow": [9, 8, 9, 9]}, "seconds"), "seconds").ranks == {
        "fast": 1,
        "slow": 2,
    }
    assert rank(tidy({"a": [1, 2, 3], "b": [1, None, 4]})).missing == {"b": 1}
    with pytest.raises(UserError, match="infinite"):
        rank(tidy({"a": [1, np.inf], "b": [1, 2]}))
    with pytest.raises(UserError, match="share no stream"):
        rank(tidy({"a": [1, 2, None, None], "b": [None, None, 1, 2]}))


def test_the_bootstrap_form_needs_both_significance_and_effect():
    rng = np.random.default_rng(0)
    base = rng.normal(size=4000)
    assert rank(tidy({"a": base + 2, "b": base + 0.1, "c": base}), test="bootstrap").ranks == {"a": 1, "b": 2, "c": 2}
    assert rank(tidy({"a": base[:5] + 0.3, "b": base[:5]}), test="bootstrap").ranks == {"a": 1, "b": 1}
    x, y = rng.integers(0, 5, 30), rng.integers(0, 4, 20)
    assert a12(x, y) == pytest.approx(np.mean(x[:, None] > y) + np.mean(x[:, None] == y) / 2)


def test_friedman_and_nemenyi_follow_their_formulas():
    test = friedman_nemenyi(Blocks.of(tidy({"a": [3] * 10, "b": [2] * 10, "c": [1] * 10}, "score"), "score"))
    assert test.average_ranks.tolist() == [1, 2, 3]
    assert test.p == pytest.approx(stats.chi2.sf(20, 2))
    assert test.critical_difference == pytest.approx(2.343 * np.sqrt(3 * 4 / 60), abs=1e-3)  # Demšar, Table 5.


def test_a_metric_that_is_named_must_be_there():
    with pytest.raises(UserError, match="prequential_accuracy"):
        rank(tidy({"a": [1, 2], "b": [3, 5]}, "accuracy"), "prequential_accuracy")


@pytest.mark.parametrize("wide", [False, True])
def test_running_scores_are_not_averaged(wide):
    rows = [
        (f"s{stream}", step, method, stream + score)
        for stream, step in product(range(4), range(10))
        for method, score in (("quick", 80), ("slow", 50 + 4 * step))
    ]
    scores = pd.DataFrame(rows, columns=["dataset", "step", "model", "accuracy"])
    if wide:
        scores = scores.pivot_table("accuracy", ["dataset", "step"], "model")
    with pytest.raises(UserError, match="differ in 'step'"):
        rank(scores)
    assert rank(scores, last="step").means == pytest.approx({"slow": 87.5, "quick": 81.5})


def test_settings_are_not_averaged_but_folds_are():
    scores = pd.concat([tidy({"a": [1 + i, 2], "b": [3, 5]}).assign(extra=i, f1=i + 0.5) for i in (0, 2)])
    with pytest.raises(UserError, match="differ in 'depth'"):
        rank(scores.rename(columns={"extra": "depth"}))
    assert rank(scores.rename(columns={"extra": "fold"})).means == pytest.approx({"b": 4, "a": 2})


@pytest.mark.parametrize("cell", ["{}({})", "{} ± {}", "{}% (+/-{})"])
def test_means_are_ranked_without_their_spread(cell, tmp_path):
    lines = [f"s{i},{cell.format(80.5 + i, 0.1)},{cell.format(85.5 + i, 0.4)}" for i in range(5)]
    path = tmp_path / "s.csv"
    path.write_text("\n".join([",tree,forest", *lines]), encoding="utf-8")
    for scores in (read_scores(path)[0], pd.read_csv(path), pd.read_csv(path, index_col=0)):
        assert rank(scores).means == pytest.approx({"forest": 87.5, "tree": 82.5})
