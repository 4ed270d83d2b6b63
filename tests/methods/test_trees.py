import numpy as np
import pytest
from plain import trees as plain
from scipy.stats import poisson as poisson_law
from sklearn.naive_bayes import CategoricalNB
from support import hide, published

from driftstudy import evaluate, make_learner, read_stream
from driftstudy.methods import detectors
from driftstudy.methods.numerics.random_state import new_random_state, poisson
from driftstudy.streams.generators.registry import generate

pytestmark = pytest.mark.filterwarnings("ignore:overflow")  # SplitMix64 wraps around, and run as Python says so.


def drifting(concepts, rows, n_classes=2):
    stream = generate("sine", concepts=concepts, seed=0, rows_per_concept=rows)
    return stream.X, hide(np.where((stream.X[:, 2] > 0.6) & (n_classes > 2), 2, stream.y), 0.9)


def assert_same(method, reference, X, y, n_classes=2, **params):
    learner = make_learner(method, n_classes, X.shape[1], **params)
    assert np.array_equal(learner.run_steps(X, y, np.arange(len(y) + 1)), plain.predict_then_train(reference, X, y))
    return learner


def draws():
    state = new_random_state(0)
    return lambda rate: poisson(state, rate)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_tree_equals_the_plain_one(n_classes):
    reference = plain.Tree(n_classes)
    assert_same("htnb", reference, *drifting([1], 3000, n_classes), n_classes)
    assert any(child.split for child in reference.children), "the stream should cause splits at two depths"


def test_a_nominal_leaf_is_categorical_naive_bayes_and_splits_by_category():
    codes = np.random.default_rng(0).integers(0, 3, (1000, 2))
    X, y = np.eye(3)[codes].reshape(-1, 6), (codes[:, 0] == 1) | ((codes[:, 0] == 2) & (codes[:, 1] == 0))
    tree = make_learner("htnb", 2, 6, categories=((0, 3), (3, 6)), nominal=True)
    tree.learn(X[:25], y[:25])
    assert np.array_equal(tree.predict(X), CategoricalNB().fit(codes[:25], y[:25]).predict(codes))
    tree.learn(X[25:], y[25:])
    assert np.array_equal(tree.predict(X), y)
    assert tree._grove.pool[1] == 1 + 3 + 3


@pytest.mark.parametrize("rows", [100, 1000], ids=["in a leaf", "at a split"])
def test_an_unseen_level_is_judged_by_the_other_features_and_is_not_learnt_as_the_first(rows):
    """The first level is always class 1. With the others, the number decides."""
    random = np.random.default_rng(0)
    level, number = random.integers(0, 3, rows), random.normal(size=rows)
    y = np.where(level == 0, 1, (level == 2) & (number > 0))
    tree = make_learner("htnb", 2, 4, categories=((1, 4),))
    tree.learn(np.column_stack([number, np.eye(3)[level]]), y)
    assert (tree._grove.nodes["feature"][0] == 1) == (rows == 1000)
    unseen, first = np.array([[-1.0, 0, 0, 0]]), np.array([[-1.0, 1, 0, 0]])
    assert (tree.predict(unseen).item(), tree.predict(first).item()) == (0, 1)
    counts, nodes = tree._grove.category_counts.sum(), tree._grove.pool[1]
    tree.learn(unseen.repeat(400, axis=0), np.zeros(400, dtype=int))
    assert tree._grove.category_counts.sum() == counts
    assert rows == 100 or tree._grove.pool[1] == nodes


@pytest.mark.parametrize("method", ["htnb", "ozabag", "oaue", "rcd", "ddd", "dp", "frozen"])
def test_every_tree_reads_categories_as_categories_unless_told_otherwise(method):
    random = np.random.default_rng(0)
    level, number = random.integers(0, 30, 600), random.normal(size=600)
    X, y = np.column_stack([number, np.eye(30)[level]]), (number + level % 2 > 0.5).astype(int)
    default, numbers = (
        np.mean(
            make_learner(method, 2, 31, categories=((1, 31),), **keys).run_steps(X, y, np.arange(601))[300:] == y[300:]
        )
        for keys in ({}, {"nominal": False})
    )
    assert default > numbers + 0.05


def test_oaue_equals_the_plain_one():
    assert_same("oaue", plain.OAUE(3, 3, 70), *drifting([1, 2, 3], 400, 3), 3, trees=3, window=70)


def test_rcd_equals_the_plain_one_through_recalls_and_a_full_list():
    X, y = drifting([1, 2] * 5, 300)
    X[:, 3] += np.arange(len(X)) // 1500 * 3  # Only a change in the inputs makes its test match.
    reference = plain.RCD(2, 3, 150, 60)
    learner = assert_same("rcd", reference, X, y, trees=3, test_period=150, buffer=60)
    assert reference.recalls > 0
    assert learner._model.counts["stored"].item() > 3


def test_ddd_equals_the_plain_one_through_every_end_of_recovery():
    returning = drifting([1, 2, 1, 2, 1, 2, 1, 3, 1, 2, 1], [500, 30, 500, 30, 300, 300, 400, 60, 400, 45, 300])
    flickering = drifting([1, 2] * 4, [300, 20, 60, 300, 300, 15, 80, 300])
    X, y = (np.concatenate(parts) for parts in zip(returning, flickering, strict=True))
    reference = plain.DDD(2, 2, draws())
    assert_same("ddd", reference, X, y, trees=2)
    assert reference.events == {"change", "change in recovery", "new wins", "old wins"}


@pytest.mark.parametrize("diversity", ["q", "entropy"])
def test_dp_equals_the_plain_one_with_a_full_pool(diversity):
    reference = plain.DP(2, 4, 80, diversity)
    assert_same(
        "dp",
        reference,
        *drifting([1, 2, 1, 2, 1, 4, 3, 4, 1, 2, 3, 4, 2, 1], 300),
        trees=4,
        buffer=80,
        diversity=diversity,
    )
    assert reference.events == {"recall", "eviction"}


def test_poisson_draws_follow_the_law():
    draw = draws()
    shares = np.bincount([draw(1.0) for _ in range(20000)])[:5] / 20000
    assert shares == pytest.approx(poisson_law.pmf(range(5), 1), abs=0.01)


def errors(*rates):
    return np.random.default_rng(0).random(1000 * len(rates)) < np.repeat(rates, 1000)


def test_ddm_equals_the_plain_one():
    inputs, reference = errors(0.1, 0.4, 0.1, 0.6), plain.DDM()
    expected = [("stable", "warning", "change").index(reference.observe(error)) for error in inputs]
    assert detectors.levels(detectors.new_detector("ddm"), inputs).tolist() == expected
    assert expected.count(detectors.CHANGE) >= 2


def test_adwin_reports_a_rise_in_errors_but_not_a_fall():
    levels = detectors.levels(detectors.new_detector("adwin"), errors(0.5, 0.1, 0.1, 0.5))
    changes = np.flatnonzero(levels)
    assert 3000 < changes[0] < 3100
    assert (levels[changes] == detectors.CHANGE).all()
    assert ((changes + 1) % 32 == 0).all()


def test_eddm_warns_and_then_changes_when_gaps_shrink_by_its_thresholds():
    gaps = np.array([20] * 40 + [1] * 200)
    inputs = np.isin(np.arange(gaps.sum()), np.cumsum(gaps) - 1)
    reach = np.array([gaps[:n].mean() + 2 * gaps[:n].std() for n in range(1, len(gaps) + 1)])
    ratio, levels = (
        reach / np.maximum.accumulate(reach),
        detectors.levels(detectors.new_detector("eddm"), inputs)[inputs],
    )
    assert np.argmax(levels == detectors.WARNING) == np.argmax(ratio < 0.95) > 0
    assert np.argmax(levels == detectors.CHANGE) == np.argmax(ratio < 0.90) > 0


def test_rcd_with_adwin_is_htnb():
    scores = evaluate("sine1", {"rcd": ("rcd", {"detector": "adwin"}), "htnb": "htnb"})
    assert scores["accuracy"].nunique() == 1


def test_the_baselines_reproduce_table_vii():
    limits = {"htnb": 2.0, "ozabag": 2.2, "oaue": 2.2, "rcd": 2.5, "ddd": 1.2, "dp": 1.2}
    table = published("osnn_scores").query("table == 'VII'")
    methods = {name: (name, {"nominal": False}) for name in limits}  # As the paper's trees were.
    ours = evaluate(list(table["stream"].unique()), methods, list(table["labels"].unique()), replicates=8)
    cells = ours.groupby(["stream", "labels", "method"], as_index=False)["prequential_accuracy"].mean().merge(table)
    gaps = (cells["prequential_accuracy"] - cells["published"]).abs().groupby(cells["method"]).mean()
    assert len(cells) == 180
    assert {method: gap for method, gap in gaps.items() if gap > limits[method]} == {}


def test_the_floors():
    X, y = np.zeros((6, 1)), np.array([1, 1, -1, 0, 2, -1])
    assert make_learner("majority", 3, 1).run_steps(X, y, np.arange(7)).tolist() == [0, 1, 1, 1, 1, 1]
    assert make_learner("no_change", 3, 1).run_steps(X, y, np.arange(7)).tolist() == [0, 1, 1, 1, 0, 2]
    stream, tree = read_stream("sine1"), make_learner("htnb", 2, 4)
    tree.learn(stream.X[:200], stream.y[:200])
    frozen = make_learner("frozen", 2, 4).run_steps(stream.X, stream.y, np.arange(len(stream) + 1))
    assert np.array_equal(frozen[200:], tree.predict(stream.X[200:]))
