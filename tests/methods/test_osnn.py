import numpy as np
import pytest
from plain.osnn import PlainOSNN
from support import hide, step_through

from driftstudy import evaluate, read_stream
from driftstudy.methods.osnn import update
from driftstudy.methods.osnn.model import OSNN, SupervisedOSNN
from driftstudy.methods.osnn.state import CENTRES, ENTERED, SEEN

SINE = read_stream("sine2")
WINDOW_X, WINDOW_Y = np.array([[-0.9], [-0.6], [-0.2], [-0.4], [0.3], [0.8]]), np.array([0, 0, 1, -1, -1, 1])
WORKED = {"centres": 2, "window": 6, "unlabelled_weight": 0.5, "alpha": 0.3, "beta": 1.0, "gamma": 2.0}


def worked_example():
    """The state after the worked example's last row has entered, and its update has run."""
    learner = OSNN(2, 1, **WORKED, precision="float64", pseudo_labels="frozen")
    state = learner._state
    for vertex, point in [(0, [-0.5]), (1, [0.5]), *enumerate(WINDOW_X[:5], state.graph.first_slot)]:
        update.place_vertex(state.graph, vertex, np.array(point))
    state.graph.labels[:5], state.weights[0] = WINDOW_Y[:5], [-0.2, 0.1]
    state.counts[[CENTRES, ENTERED, SEEN]] = 2, 5, 5
    learner._traces = []
    learner.learn(WINDOW_X[5:], WINDOW_Y[5:])
    return learner, state


def test_the_worked_example():
    learner, state = worked_example()
    factor = np.tril(state.fit.M[:2, :2])
    assert state.graph.points[:2, 0] == pytest.approx([-0.7, 0.466667], abs=1e-6)
    assert np.sqrt(0.5 / state.exponents[:2]) == pytest.approx([0.583333] * 2, abs=1e-6)
    assert state.fit.targets[3:5] == pytest.approx([0.432695, 0.624953], abs=1e-6)
    assert state.fit.gradient[:2] == pytest.approx([0.115176, -0.160565], abs=1e-6)
    assert (factor @ factor.T).ravel() == pytest.approx([0.297406, 0.103396, 0.103396, 0.243173], abs=1e-6)
    losses = [update.loss(state.graph, state.fit, np.array([-0.2, 0.1]), 0.05, eta) for eta in (0.0, 1.0)]
    assert losses == pytest.approx([0.996228, 0.853719], abs=1e-6)
    assert state.weights[0] == pytest.approx([-0.923825, 1.068058], abs=1e-6)
    assert learner.trace()["learning_rate"].tolist() == [1]
    assert learner.trace()["centre_movement"] == pytest.approx([0.2 + 0.033333], abs=1e-6)


def test_the_compiled_gradient_matches_finite_differences_of_the_plain_loss():
    _, state = worked_example()
    plain, w = PlainOSNN(2, 1, **WORKED), np.array([-0.2, 0.1])
    plain.X, plain.y, plain.C = WINDOW_X, WINDOW_Y, np.array([[-0.5], [0.5]])
    plain.move_centres()
    plain.set_widths()
    frozen = plain.phi(WINDOW_X), plain.targets(w, 1, plain.graph())
    slopes = [(plain.loss(w + step, *frozen) - plain.loss(w - step, *frozen)) / 2e-6 for step in 1e-6 * np.eye(2)]
    assert state.fit.gradient[:2] == pytest.approx(slopes, rel=1e-7)


@pytest.mark.parametrize("supervised", [False, True])
@pytest.mark.parametrize(("H", "N", "n_classes"), [(20, 60, 2), (45, 27, 2), (12, 50, 3), (1, 1, 2)])
def test_float64_equals_the_plain_reference(H, N, n_classes, supervised):
    X = SINE.X[3700:4300]
    y = hide(SINE.y[3700:4300] + (n_classes - 2) * (X[:, 2] > 0.3), 0.25)
    ours = (SupervisedOSNN if supervised else OSNN)(n_classes, 4, centres=H, window=N, precision="float64")
    plain = PlainOSNN(n_classes, 4, centres=H, window=N, supervised=supervised)
    assert np.array_equal(ours.run_steps(X, y, np.arange(601))[1:], step_through(plain, X, y)[1:])
    assert ours._state.graph.points[:H] == pytest.approx(plain.C, abs=1e-10)
    assert ours._state.weights == pytest.approx(plain.w, abs=1e-7)


@pytest.mark.parametrize(("H", "N", "n_classes"), [(20, 60, 2), (45, 27, 2), (12, 50, 3)])
def test_recomputing_the_pseudo_labels_equals_the_plain_reference(H, N, n_classes):
    X = SINE.X[3850:4150]
    y = hide(SINE.y[3850:4150] + (n_classes - 2) * (X[:, 2] > 0.3), 0.25)
    y[0] = 1
    keys = {"centres": H, "window": N, "pseudo_labels": "recomputed"}
    ours, plain = OSNN(n_classes, 4, **keys, precision="float64", keep_trace=True), PlainOSNN(n_classes, 4, **keys)
    assert np.array_equal(ours.run_steps(X, y, np.arange(301))[1:], step_through(plain, X, y)[1:])
    assert ours._state.weights == pytest.approx(plain.w, abs=1e-7)
    assert ours.trace()["learning_rate"] == pytest.approx(np.reshape(plain.learning_rates, (300, -1)).mean(axis=1))
    assert {0, 0.5, 1} <= set(plain.learning_rates), "searches should fail, backtrack and succeed at once"


def test_float32_agrees_on_999_predictions_in_1000_over_the_four_generators():
    agreements = []
    for name in ("sine2", "sea1", "agrawal1", "stagger1"):
        stream = read_stream(name)
        X, y = stream.X[:6000], hide(stream.y[:6000], 0.2)
        single, double = (
            OSNN(2, X.shape[1], centres=100, window=200, precision=real).run_steps(X, y, np.arange(6001))
            for real in ("float32", "float64")
        )
        agreements.append(np.mean(single == double))
    assert np.mean(agreements) >= 0.999


@pytest.mark.parametrize("option", [{"update_every": 7}, {"update_on": "labels"}])
def test_the_approximations_update_when_they_say(option):
    learner, y = OSNN(2, 4, centres=5, window=20, keep_trace=True, **option), hide(SINE.y[:100], 0.3)
    learner.learn(SINE.X[:100], y)
    expected = y >= 0 if "update_on" in option else np.arange(1, 101) % 7 == 0
    assert np.array_equal(~np.isnan(learner.trace()["learning_rate"]), expected)


def test_a_late_label_goes_in_place_or_enters_again():
    learner = OSNN(2, 4, centres=3, window=8)
    learner.learn(SINE.X[:10], np.full(10, -1))
    learner.reveal(SINE.X[[5, 0]], np.array([1, 0]), np.array([5, 0]))
    held = dict(zip(learner._state.graph.stream_rows.tolist(), learner._state.graph.labels.tolist(), strict=True))
    assert held == {3: -1, 4: -1, 5: 1, 6: -1, 7: -1, 8: -1, 9: -1, 0: 0}


def test_a_penalty_below_float32s_rounding_leaves_the_weights_finite():
    learner = OSNN(2, 4, centres=60, window=100, alpha=1e-9, beta=5)
    learner.learn(SINE.X[:400], hide(SINE.y[:400], 0.5))
    assert np.isfinite(learner._state.weights).all()
    assert np.mean(learner.predict(SINE.X[400:900]) == SINE.y[400:900]) > 0.7


def test_untuned_it_averages_78_to_83_on_the_ten_cells():
    streams, labels = ["sine1", "sine2", "sea1", "stagger1", "agrawal1"], ["uniform:0.05", "uniform:0.2"]
    quick = {"osnn": ("osnn", {"update_every": 20})}
    assert 78 <= evaluate(streams, quick, labels)["prequential_accuracy"].mean() <= 83


def test_the_default_escapes_a_stall_that_the_articles_smallest_step_does_not():
    stream = read_stream("sea1")
    X, truth = stream.X[:2500], stream.y[:2500]
    y = hide(truth, 0.1, seed=1)  # A case that stalls: labels start late, and the first two are of one class.
    y[:500] = -1
    assert (step_through(SupervisedOSNN(2, 3, seed=1, smallest_step=2**-8), X, y)[600:] == 0).all()
    assert np.mean((step_through(SupervisedOSNN(2, 3, seed=1), X, y) == truth)[1000:]) > 0.75
