import numpy as np
import pandas as pd
import pytest
from support import published

from driftstudy import read_stream
from driftstudy.streams.generators.registry import GENERATORS, build, generate, generator_class, severities

TABLE_XXVII = {
    "sine1": (12000, 4),
    "sine2": (20000, 4),
    "agrawal1": (20000, 36),
    "agrawal2": (24000, 36),
    "agrawal3": (20000, 36),
    "agrawal4": (20000, 36),
    "sea1": (20000, 3),
    "sea2": (20000, 3),
    "stagger1": (16000, 7),
    "stagger2": (16000, 7),
}


def test_all_severities_match_table_xxviii():
    ours = pd.DataFrame(
        [row for generator in ("sine", "sea", "stagger", "agrawal") for row in severities(generator, seed=0)]
    )
    both = ours.merge(published("osnn_severity"))
    assert len(both) == 64
    assert (both["percent"] - both["published"]).abs().max() <= 0.35


@pytest.mark.parametrize("name", TABLE_XXVII)
def test_streams_are_the_size_of_table_xxvii_scaled_and_balanced(name):
    stream = read_stream(name.upper())
    assert stream.X.shape == TABLE_XXVII[name]
    assert np.abs(stream.X).max() <= 1
    assert np.abs(stream.y.reshape(-1, 4000).mean(axis=1) - 0.5).max() < 0.04
    assert abs(np.mean(stream.y[1:] == stream.y[:-1]) - 0.5) < 0.02, "the class must not follow from the row number"


def test_sea_flips_a_tenth_of_its_labels():
    stream = generate("sea", 0, concepts=[1], rows_per_concept=40000)
    assert np.mean(stream.y != ((stream.X[:, :2] + 1).sum(axis=1) * 5 > 8)) == pytest.approx(0.1, abs=0.006)


def test_gradual_drift_follows_the_sigmoid():
    later = np.mean(
        [
            generate("sine", seed, concepts=[1, 2], rows_per_concept=1000, drift_width=400).segment
            for seed in range(100)
        ],
        axis=0,
    )
    expected = 1 / (1 + np.exp(-4 * (np.arange(2000) - 1000) / 400))
    assert np.abs((later - expected).reshape(-1, 50).mean(axis=1)).max() < 0.03


@pytest.mark.parametrize("width", [0, 1, 2])
def test_a_narrow_drift_does_not_overflow(width):
    with np.errstate(all="raise"):
        stream = generate("sine", 0, concepts=[1, 2], drift_width=width)
    below_curve = (stream.X[:, 1] + 1) / 2 < np.sin((stream.X[:, 0] + 1) / 2)
    assert (stream.y[:3990] == ~below_curve[:3990]).all()
    assert (stream.y[4010:] == below_curve[4010:]).all()


def test_validation_streams_drift_at_random_places():
    first, second = (generator_class("stagger").validation_stream(seed) for seed in (0, 1))
    assert len(first.drifts) == 2
    assert first.drifts != second.drifts


def test_clusters_translate_rotate_and_change_share():
    clusters = [
        {"label": "moves", "path": [[0, 0, 0], [10, 0, 4]], "spread": 0.1, "share": [1, 3]},
        {"label": "turns", "path": [[5, 0, 1]], "spread": [0.1, 0.1, 2], "turns": 0.25},
    ]
    stream = generate("clusters", 0, clusters=clusters, steps=3, rows_per_step=4000, irrelevant=1)
    X, y = stream.X[-4000:], stream.y[-4000:]
    assert X[y == 0].mean(axis=0) == pytest.approx([10, 0, 4, 0], abs=0.1)
    assert X[y == 1].mean(axis=0) == pytest.approx([0, 5, 1, 0], abs=0.2)
    assert X[y == 1].std(axis=0) == pytest.approx([0.1, 0.1, 2, 1], rel=0.1)
    assert [np.mean(stream.y[:4000] == 0), np.mean(y == 0)] == pytest.approx([0.5, 0.75], abs=0.03)


CLUSTERS = [
    {"label": label, "path": [[x, 0], [x, 1]], "spread": 0.01} for label, x in (("a", 0), ("a", 1), ("b", 2), ("c", 3))
]
# Keys for 30,000 rows, and the number of classes.
EVERY_GENERATOR = {
    **{name: ({"concepts": [1, 2], "rows_per_concept": 15_000}, 2) for name in ("sine", "sea", "stagger", "agrawal")},
    "led": ({"concepts": [0, 7], "rows_per_concept": 15_000}, 10),
    "hyperplane": ({"rows": 30_000}, 2),
    "rbf": ({"rows": 30_000, "classes": 4}, 4),
    "clusters": ({"clusters": CLUSTERS, "steps": 100}, 3),
}


@pytest.mark.parametrize("name", GENERATORS)
def test_label_noise_changes_that_share_of_labels_evenly_and_no_feature(name):
    keys, classes = EVERY_GENERATOR[name]
    clean, noisy = (generate(name, 0, label_noise=noise, **keys) for noise in (0, 0.3))
    assert np.array_equal(clean.X, noisy.X)
    assert clean.X.shape[0] == build(name, keys).shape()[0] == 30_000
    shifts = np.bincount((noisy.y - clean.y) % classes) / 30_000
    assert shifts == pytest.approx([0.7] + [0.3 / (classes - 1)] * (classes - 1), abs=0.011)  # Four deviations.


@pytest.mark.parametrize("name", GENERATORS)
def test_class_shares_drift_linearly(name):
    keys, classes = EVERY_GENERATOR[name]
    first, last = np.eye(classes)[0], np.arange(classes) / np.arange(classes).sum()
    y = generate(name, 0, label_noise=0, class_shares=[first.tolist(), (50 * last).tolist()], **keys).y
    for third, progress in zip(np.split(y, 3), (1 / 6, 1 / 2, 5 / 6), strict=True):
        expected = (1 - progress) * first + progress * last
        assert np.bincount(third, minlength=classes) / 10_000 == pytest.approx(expected, abs=0.02)


def test_class_shares_may_be_fixed_or_jump_at_a_row():
    assert generate("hyperplane", 0, label_noise=0, class_shares=[9, 1]).y.mean() == pytest.approx(0.1, abs=0.004)
    y = generate("sine", 0, concepts=[1], class_shares={1000: [0, 1], 999: [1, 0]}).y
    assert y.tolist() == [0] * 1000 + [1] * 3000


def test_class_shares_leave_each_row_in_its_class():
    generator = build("hyperplane", {"rows": 5000, "class_shares": [0.95, 0.05], "label_noise": 0})
    stream, weights = generator.make(3), generator.weights(np.random.default_rng(3).spawn(1)[0])
    assert np.array_equal(stream.y, ((stream.X + 1) / 2 * weights).sum(axis=1) >= weights.sum(axis=1) / 2)
    stream = generate("clusters", 0, clusters=CLUSTERS, class_shares=[1, 2, 7])
    assert np.array_equal(stream.y, np.array([0, 0, 1, 2])[stream.X[:, 0].round().astype(int)])


def test_hyperplane_weights_follow_a_plain_loop():
    rng = np.random.default_rng(5)
    weights, directions, expected = rng.random(4), np.ones(3), []
    for _ in range(300):
        expected.append(weights.copy())
        weights[:3] += 0.01 * directions
        directions[rng.random(3) < 0.1] *= -1
    generator = build("hyperplane", {"rows": 300, "features": 4, "drifting": 3, "magnitude": 0.01})
    assert generator.weights(np.random.default_rng(5)) == pytest.approx(np.array(expected))


def test_rbf_centres_follow_a_plain_loop():
    centroids = build("rbf", {"centroids": 6, "drifting": 4, "speed": 0.07}).place(np.random.default_rng(0))
    centres, velocity = centroids.start.copy(), centroids.velocity.copy()
    assert np.linalg.norm(velocity, axis=1) == pytest.approx([0.07] * 4 + [0] * 2)
    for step in range(1, 300):
        centres += velocity
        velocity[(centres < 0) | (centres > 1)] *= -1
        centres = centres.clip(0, 1)
        assert np.abs(centroids.centres(np.arange(6), np.full(6, step)) - centres).max() < 1e-12


def test_every_rbf_class_has_rows():
    assert all(
        len(set(generate("rbf", seed, rows=20_000, features=1, classes=3, centroids=3).y)) == 3 for seed in range(5)
    )


def test_led_shows_its_digit_in_the_columns_of_its_concept():
    stream = generate("led", 0, concepts=[0, 3], rows_per_concept=500, segment_noise=0)
    for rows, columns in ((slice(500), [0, 1, 2, 3, 4, 5, 6]), (slice(500, None), [7, 8, 9, 3, 4, 5, 6])):
        lit, digits = stream.X[rows][:, columns] > 0, stream.y[rows]
        assert np.array_equal(lit.sum(axis=1), np.array([6, 2, 5, 5, 4, 5, 6, 3, 7, 6])[digits])
        assert len(np.unique(lit, axis=0)) == 10


def test_hyperplane_severity_is_how_often_the_streams_own_rule_changed():
    keys = {"rows": 4001, "features": 2, "magnitude": 0.02}
    planes = build("hyperplane", keys).weights(np.random.default_rng(1).spawn(1)[0])[::1000]
    grid = np.reshape(np.meshgrid(*[np.linspace(0.001, 0.999, 500)] * 2), (2, -1))
    labels = planes @ grid >= planes.sum(axis=1, keepdims=True) / 2
    rows = severities("hyperplane", 1, 200_000, **keys)
    expected = [100 * np.mean(labels[row["concept_a"] - 1] != labels[row["concept_b"] - 1]) for row in rows]
    assert (len(rows), max(expected) > 10) == (10, True)
    assert [row["percent"] for row in rows] == pytest.approx(expected, abs=0.5)


def test_generators_whose_concepts_are_no_rules_have_no_severity():
    assert [severities(name, 0) for name in ("led", "rbf", "clusters")] == [[]] * 3
