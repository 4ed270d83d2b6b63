import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal, norm
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture
from support import public_stream, published, step_through

from driftstudy import evaluate, make_learner
from driftstudy.base.seeds import Seeds
from driftstudy.evaluation.driver import run_learner
from driftstudy.evaluation.task import make_task
from driftstudy.methods.batch import compose, ulsif
from driftstudy.methods.numerics import distances, mixtures
from driftstudy.methods.numerics.distances import gaussian_kernel
from driftstudy.methods.numerics.random_state import new_random_state
from driftstudy.streams.stream import Stream

BATCH_METHODS = ["level_iw", "compose", "fast_compose", "scargc", "mclassification", "mixture_tracker"]
TRAVELLING = {
    "name": "travelling",
    "steps": 30,
    "batch": 300,
    "clusters": [{"label": "a", "path": [[0, 0], [12, 0]]}, {"label": "b", "path": [[0, 6], [-12, 6], [-12, 0]]}],
}


def blobs(seed, centres=((0, 0), (6, 0), (0, 6)), rows=300):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, len(centres), rows)
    return np.array(centres)[y] + rng.normal(size=(rows, 2)) @ [[0.8, 0.3], [0, 0.6]], y


def test_the_kernel_is_exact_down_to_tiny_values():
    X, _ = blobs(0)
    expected = np.exp(-cdist(X, X[:37], "sqeuclidean") / (2 * 0.2**2))
    np.testing.assert_allclose(gaussian_kernel(X, X[:37], 0.2), expected, rtol=1e-11, atol=1e-300)


@pytest.mark.parametrize("folds", [0, 5])
def test_ulsif_recovers_a_gaussian_density_ratio(folds):
    rng = np.random.default_rng(0)
    train, test = rng.normal(0, 1, (1500, 1)), rng.normal(0.5, 0.6, (1500, 1))
    truth = (norm.pdf(train, 0.5, 0.6) / norm.pdf(train))[:, 0]
    error = np.mean((ulsif.importance_weights(train, test, rng, folds) - truth) ** 2)
    assert error < 0.1 * truth.var()


@pytest.mark.parametrize(("n", "m"), [(30, 24), (24, 30)])
def test_ulsif_closed_forms_equal_brute_force(n, m):
    K, G = (gaussian_kernel(blobs(seed, rows=rows)[0], blobs(2, rows=8)[0], 2.0) for seed, rows in ((0, n), (1, m)))

    def held_out(training_rows, test_rows, ridge):
        rest_K, rest_G = np.delete(K, training_rows, axis=0), np.delete(G, test_rows, axis=0)
        alpha = np.linalg.solve(rest_K.T @ rest_K / len(rest_K) + ridge * np.eye(8), rest_G.mean(axis=0)).clip(0)
        return np.mean((K[training_rows] @ alpha) ** 2) / 2 - np.mean(G[test_rows] @ alpha)

    one_out = [np.mean([held_out([i], [i], ridge) for i in range(24)]) for ridge in ulsif.GRID]
    assert ulsif.leave_one_out_scores(K, G, ulsif.GRID) == pytest.approx(one_out, rel=1e-8)
    folds = list(zip(np.array_split(range(n), 5), np.array_split(range(m), 5), strict=True))
    five_fold = [np.mean([held_out(*fold, ridge) for fold in folds]) for ridge in ulsif.GRID]
    assert ulsif.k_fold_scores(K, G, ulsif.GRID, 5) == pytest.approx(five_fold, rel=1e-8)


@pytest.mark.parametrize("flattening", [0, 0.5])
def test_a_level_iw_step_follows_its_equations(flattening, monkeypatch):
    (old, y), (new, _) = blobs(0, ((0, 0), (1, 0), (0, 1)), 120), blobs(1, ((1, 0), (2, 0), (1, 1)), 120)
    weights = np.exp(2 * old[:, 0])
    monkeypatch.setattr("driftstudy.methods.batch.level_iw.importance_weights", lambda *_: weights)
    learner = make_learner("level_iw", 3, 2, sigma=0.7, flattening=flattening)
    learner.learn(old, y)
    scale = np.vstack([old, new]).std(axis=0, ddof=1)
    K, K_new = (np.exp(-cdist(rows / scale, new / scale, "sqeuclidean") / (2 * 0.7**2)) for rows in (old, new))
    KW = K.T * weights**flattening
    theta = np.linalg.solve(KW @ K / 120 + 0.1 * np.eye(120), KW @ np.eye(3)[y] / 120)
    assert np.array_equal(learner.predict(new), (K_new @ theta).argmax(axis=1))
    posterior = (K_new @ theta).clip(0)
    assert learner.predict_proba(new) == pytest.approx(posterior / posterior.sum(axis=1, keepdims=True), abs=1e-9)


def test_iwcv_finds_a_kernel_narrow_enough_for_stripes():
    X = np.random.default_rng(0).uniform(0, 8, (600, 1))
    y, accuracies = X[:, 0].astype(int) % 2, []
    for iwcv in (False, True):
        learner = make_learner("level_iw", 2, 1, sigma=2, iwcv=iwcv)
        accuracies.append(
            np.mean(step_through(learner, X, np.where(np.arange(600) < 300, y, -1), 300)[300:] == y[300:])
        )
    assert accuracies[0] < 0.7 < 0.9 < accuracies[1]


def test_kmeans_equals_scikit_learn_from_the_same_start():
    X, _ = blobs(0)
    centres, clusters = distances.kmeans_from(X, X[:5])
    theirs = KMeans(5, init=X[:5], tol=0).fit(X)
    assert np.array_equal(clusters, theirs.labels_)
    assert centres == pytest.approx(theirs.cluster_centers_)


def test_em_reaches_scikit_learns_mixture():
    X, _ = blobs(0)
    ours = mixtures.fit_mixture(X, 3, 1e-6, new_random_state(0))
    densities = [
        w * multivariate_normal.pdf(X, mean, covariance) for w, mean, covariance in zip(*ours[:3], strict=True)
    ]
    assert ours.log_likelihood == pytest.approx(np.log(np.sum(densities, axis=0)).sum())
    assert ours.log_likelihood / 300 == pytest.approx(GaussianMixture(3, random_state=0).fit(X).score(X), abs=1e-3)


def test_core_supports_lie_in_the_middle():
    X = np.random.default_rng(0).normal(size=(1000, 2))
    by_mixture, by_shape = (
        compose.mixture_core(X, 0.4, 1, new_random_state(0)),
        compose.alpha_core(X, 0.4, 2),
    )
    assert (len(by_mixture), 200 < len(by_shape) < 400) == (400, True)
    assert max(np.linalg.norm(core, axis=1).max() for core in (by_mixture, by_shape)) < 1.4  # 40% lie within 1.01.
    assert compose.circumradii(np.array([[[0.0, 0], [3, 0], [0, 4]], [[0, 0], [1, 1], [2, 2]]])).tolist() == [
        2.5,
        np.inf,
    ]


@pytest.mark.parametrize("method", BATCH_METHODS)
@pytest.mark.parametrize(("labels", "batch"), [("initial", None), ("initial:300", 7), ("uniform:0.05+delay:400", None)])
def test_moving_classes_are_followed(method, labels, batch):
    scores = evaluate(TRAVELLING, method, labels, batch=batch)
    assert scores["accuracy"].item() > (95 if "initial" in labels else 90)
    assert scores["rows"].item() == 9000 - 300 * ("initial" in labels), "a short last batch is scored too"


@pytest.mark.parametrize("method", [*BATCH_METHODS, "with_last_label"])
@pytest.mark.parametrize(("labels", "batch"), [("uniform:0.2", 1), ("uniform:0.3+delay:45", 7), ("initial:150", 33)])
def test_buffered_steps_taken_at_once_equal_single_steps(method, labels, batch):
    stream = Stream("blobs", *blobs(0, rows=700), ("a", "b", "c"))
    task = make_task(stream, labels, Seeds(1, "blobs", 0), batch)
    params = {"model": "level_iw"} if method == "with_last_label" else {}
    at_once, singly = (
        run_learner(make_learner(method, 3, 2, **params), task.X, stream.y, task.schedule, 3, stepwise=stepwise)
        for stepwise in (False, True)
    )
    np.testing.assert_array_equal(at_once.predictions, singly.predictions)
    np.testing.assert_allclose(at_once.probabilities, singly.probabilities, atol=1e-7)


@pytest.mark.parametrize("method", BATCH_METHODS)
def test_true_labels_override_and_revive(method):
    learner, hidden = make_learner(method, 3, 2), np.full(300, -1)
    learner.learn(*blobs(0, ((0, 0), (6, 0))))
    for seed in range(1, 12):  # The first two classes swap, and a third appears.
        X, y = blobs(seed, ((6, 0), (0, 0), (0, 6)))
        step_through(learner, X, y if seed < 10 else hidden, 300)
    X, y = blobs(99, ((6, 0), (0, 0), (0, 6)))
    assert np.mean(learner.predict(X) == y) > 0.95


def test_apt_matches_shifted_rows_one_to_one_and_takes_true_labels():
    X, y = blobs(0)
    learner, order = make_learner("apt", 3, 2), np.random.default_rng(0).permutation(300)
    learner.learn(X, y)
    assert np.array_equal(step_through(learner, X[order] + [20, 0], 2 - y[order], 300), y[order])
    assert np.array_equal(learner.predict(X + np.array([40, 0])), 2 - y)


@pytest.mark.parametrize("method", ["compose", "fast_compose", "scargc"])
def test_more_clusters_than_rows(method):
    X, y = blobs(0, rows=40)
    learner = make_learner(method, 3, 2, k=500, **{"pool" if method == "scargc" else "batch": 20})
    assert np.mean(step_through(learner, X, np.where(np.arange(40) < 20, y, -1), 20)[20:] == y[20:]) > 0.8


def test_methods_decline_with_their_reason():
    methods = {"alpha": ("compose", {"extractor": "alpha_shape"}), "apt": ("apt", {"largest_batch": 299})}
    scores = evaluate(TRAVELLING | {"irrelevant": 3}, methods, "initial")
    assert scores["accuracy"].isna().all()
    assert "4 dimensions" in scores["declined"][0]
    assert "above 299 rows" in scores["declined"][1]


@pytest.mark.parametrize(
    ("name", "sigma", "k"),
    [("1CDT", 2, 2), ("1CHT", 2, 2), ("FG_2C_2D", 0.2, 4), ("keystroke", 1, None)],
)
def test_table_ii(name, sigma, k):
    methods = {"level_iw": ("level_iw", {"sigma": sigma})} | ({"compose": ("compose", {"k": k})} if k else {})
    runs = evaluate(public_stream(name), methods, "initial", replicates=8)
    medians = runs.groupby(["stream", "method"], as_index=False)["accuracy_with_first_batch"].median()
    cells = medians.merge(published("level_iw_scores").query("table == 'II'"))
    assert len(cells) == len(methods)
    assert ((cells["accuracy_with_first_batch"] - cells["published"]).abs() <= cells["tolerance"]).all()


def test_scargc_matches_its_authors_program_on_the_deterministic_streams():
    stored = published("level_iw_scores").query("method == 'scargc-own' and rule == 'within'")
    ours = evaluate([public_stream(name) for name in stored["stream"]], "scargc", "initial:50", batch=300)
    assert ours["accuracy"].tolist() == pytest.approx(stored["published"].tolist(), abs=0.1)
    assert len(ours) == 8
