"""Our generators against MOA's jar. Random numbers differ, so rules are compared exactly and draws in distribution."""

import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chi2_contingency, ks_2samp

from driftstudy.streams.generators.moving import Centroids, Hyperplane, MovingRbf
from driftstudy.streams.generators.registry import generate

ROWS, LEVEL = 20_000, 1e-4
STREAMS = {
    "hyperplane": "HyperplaneGenerator -t 0.001",
    "clean hyperplane": "HyperplaneGenerator -k 10 -t 0.001 -n 0",
    "rbf": "RandomRBFGeneratorDrift -s 0.001 -c 5",
    "many centroids": "RandomRBFGeneratorDrift -a 3 -n 2000 -k 2000 -c 5",
    **{f"led {concept}": f"LEDGeneratorDrift -d {concept}" for concept in (0, 3, 7)},
}
pytestmark = pytest.mark.skipif(not (shutil.which("java") and find_spec("capymoa")), reason="needs Java and CapyMOA")


@pytest.fixture(scope="module")
def moa(tmp_path_factory):
    folder, jar = tmp_path_factory.mktemp("moa"), Path(find_spec("capymoa").origin).parent / "jar" / "moa.jar"
    program, streams = Path(__file__).with_name("MoaStream.java"), [f"generators.{cli}" for cli in STREAMS.values()]
    subprocess.run(["java", "-cp", jar, program, folder, str(ROWS), *streams], check=True)
    return lambda name, part="rows": np.loadtxt(folder / f"{list(STREAMS).index(name)}.{part}")


def alike(ours, theirs):
    return ks_2samp(ours.ravel(), theirs.ravel()).pvalue > LEVEL


def same_counts(ours, theirs):
    size = int(max(ours.max(), theirs.max())) + 1
    counts = np.array([np.bincount(values.astype(int).ravel(), minlength=size) for values in (ours, theirs)])
    return chi2_contingency(counts[:, counts.any(axis=0)]).pvalue > LEVEL


def centroids_of(model, speed):
    start, heading = np.hsplit(model[:, :-3], 2)
    return Centroids(start, speed * heading, model[:, -3].astype(int), model[:, -2], model[:, -1])


def our_hyperplane(**keys):
    generator = Hyperplane(rows=ROWS, **keys)
    stream = generator.make(0)
    return stream.X, stream.y, generator.weights(np.random.default_rng(0).spawn(1)[0])


def moa_hyperplane(rows):
    return 2 * rows[:, :10] - 1, rows[:, 10], rows[:, 11:]


def against_the_rule(X, y, weights):
    return y != ((X * weights).sum(axis=1) >= 0)


def test_both_hyperplanes_follow_one_rule_with_the_same_noise(moa):
    assert not against_the_rule(*moa_hyperplane(moa("clean hyperplane"))).any()
    assert not against_the_rule(*our_hyperplane(drifting=10, label_noise=0)).any()
    ours, theirs = our_hyperplane(), moa_hyperplane(moa("hyperplane"))
    assert same_counts(against_the_rule(*ours), against_the_rule(*theirs))
    assert alike(ours[0], theirs[0])


def test_both_hyperplanes_move_alike(moa):
    steps = [np.diff(plane[2], axis=0) for plane in (our_hyperplane(), moa_hyperplane(moa("hyperplane")))]
    for step in steps:
        assert np.allclose(np.abs(step), [0.001] * 2 + [0] * 8)
        assert (step[0, :2] > 0).all()
    assert same_counts(*(np.diff(np.sign(step[:, :2]), axis=0) != 0 for step in steps))


def test_an_rbf_centre_takes_exactly_moas_path(moa):
    theirs = moa("rbf")[:, 11:]
    ours = centroids_of(moa("rbf", "model"), 0.001).centres(np.zeros(ROWS, dtype=int), np.arange(1, ROWS + 1))
    assert (theirs == 0).any()
    assert np.abs(ours - theirs).max() < 1e-9


def test_rbf_rows_around_moas_centroids_are_distributed_as_moas(moa):
    centroids, theirs = centroids_of(moa("rbf", "model"), 0.001), moa("rbf")
    stream = MovingRbf(rows=ROWS, classes=5).sample(centroids, np.random.default_rng(0))
    X, steps = (stream.X + 1) / 2, np.arange(1, ROWS + 1)
    assert same_counts(stream.y, theirs[:, 10])
    assert all(alike(X[:, column], theirs[:, column]) for column in range(10))
    paths = np.array([centroids.centres(np.full(ROWS, index), steps) for index in range(50)])
    nearest = []
    for rows, labels in ((X, stream.y), (theirs[:, :10], theirs[:, 10])):
        distances = np.where(centroids.label[:, None] == labels, np.linalg.norm(paths - rows, axis=2), np.inf)
        offsets = rows - paths[distances.argmin(axis=0), steps - 1]
        nearest.append(
            (distances.argmin(axis=0), distances.min(axis=0), np.abs(offsets).max(axis=1) / distances.min(axis=0))
        )
    (our_member, *ours), (their_member, *others) = nearest
    assert same_counts(our_member, their_member)
    assert all(map(alike, ours, others)), "the distance from the centre, and the direction"


def test_rbf_centroids_are_drawn_as_moas(moa):
    theirs = centroids_of(moa("many centroids", "model"), 1)
    ours = MovingRbf(features=3, centroids=2000, classes=5, speed=1).place(np.random.default_rng(0))
    assert all(
        alike(getattr(ours, name), getattr(theirs, name)) for name in ("start", "velocity", "deviation", "weight")
    )
    assert same_counts(ours.label, theirs.label)


@pytest.mark.parametrize("concept", [0, 3, 7])
def test_led_lights_each_column_for_each_digit_as_often_as_moa(moa, concept):
    stream, theirs = generate("led", 0, concepts=[concept], rows_per_concept=ROWS), moa(f"led {concept}")
    assert same_counts(stream.y, theirs[:, 24])
    for column in range(24):
        assert same_counts(2 * stream.y + (stream.X[:, column] > 0), 2 * theirs[:, 24] + theirs[:, column])
