import numpy as np
import pytest

from driftstudy import UserError, read_stream
from driftstudy.streams.generators.registry import generate
from driftstudy.study.schema.streams import StreamEntry
from driftstudy.study.specs import resolve_stream

pytestmark = pytest.mark.filterwarnings("ignore:.*gives the label away")

CODE = """
import sys
import numpy as np
import pandas as pd

def arrays(seed, rows=500, width=3):
    X = np.random.default_rng(seed).random((rows, width))
    return X, np.where(X[:, 0] > 0.5, "high", "low")

def frame(seed, rows=500):
    X, y = arrays(seed, rows)
    return pd.DataFrame(X).assign(state=y)

def endless(seed):
    rng, row = np.random.default_rng(seed), np.empty(3)
    while True:
        row[:] = rng.random(3)
        yield row, "high" if row[0] > 0.5 else "low"

def listed(seed):
    return [(dict(enumerate(x)), label) for x, label in zip(*arrays(seed))]

def partly_labelled(seed):
    X, y = arrays(seed)
    return X, [None if index % 2 else label for index, label in enumerate(y)]

def unseeded():
    return arrays(0)

def fails(seed):
    return 1 / 0

def exits(seed):
    sys.exit(0)

def nothing(seed):
    pass
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "mine.py").write_text(CODE)


@pytest.mark.parametrize("function", ["arrays", "frame", "endless", "listed"])
def test_every_form_gives_the_functions_own_rows(function):
    stream, X = generate(f"mine.py:{function}", 4, rows=500), np.random.default_rng(4).random((500, 3))
    assert np.array_equal(stream.X, X)
    assert (stream.classes, stream.y.tolist()) == (("high", "low"), (X[:, 0] <= 0.5).astype(int).tolist())


def test_a_function_is_found_beside_the_study_and_draws_anew_for_each_seed(tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    spec = resolve_stream(StreamEntry.model_validate({"generator": "mine.py:arrays", "params": {"width": 2}}), tmp_path)
    assert (spec.name, spec.drift, spec.is_random, spec.load(0).X.shape) == ("arrays", "unknown", True, (500, 2))
    assert np.array_equal(spec.load(0).X, spec.load(0).X)
    assert not np.array_equal(spec.load(0).X, spec.load(1).X)


def test_label_noise_leaves_unlabelled_rows_unlabelled():
    clean, flipped = (generate("mine.py:partly_labelled", 0, label_noise=noise).y for noise in (0, 1))
    assert (flipped[1::2] == -1).all()
    assert np.array_equal(flipped[::2], 1 - clean[::2])


@pytest.mark.parametrize(("function", "params"), [("endless", {}), ("arrays", {"rows": 20_000})])
def test_class_shares_pass_rows_over_and_repeat_none(function, params):
    stream = generate(f"mine.py:{function}", 0, rows=4000, params=params, class_shares=[[1, 0], [0.5, 0.5]])
    assert stream.y.reshape(2, -1).mean(axis=1) == pytest.approx([0.125, 0.375], abs=0.04)
    assert np.array_equal(stream.y, stream.X[:, 0] <= 0.5)
    assert len(np.unique(stream.X[:, 0])) == 4000


@pytest.mark.parametrize(
    ("function", "keys", "message"),
    [
        ("endless", {}, "rows: 10000"),
        ("unseeded", {}, "needs a parameter `seed`"),
        ("arrays", {"params": {"seed": 1}}, "leaves unset"),
        ("arrays", {"params": {"widht": 1}}, "widht"),
        ("fails", {}, r"ZeroDivisionError.*mine\.py, line 31"),
        ("exits", {}, "SystemExit"),
        ("nothing", {}, "returned NoneType"),
        ("array", {}, "Did you mean 'arrays'"),
        ("arrays", {"rows": 500, "class_shares": [9, 1]}, "ran out of the class"),
        ("arrays", {"rows": 10, "class_shares": [1, 1, 1]}, "a share for each"),
    ],
)
def test_a_mistake_gives_one_message(function, keys, message):
    with pytest.raises(UserError, match=message):
        read_stream(f"mine.py:{function}", **keys)


def test_a_river_generator_gives_rivers_rows():
    synth = pytest.importorskip("river.datasets.synth")
    stream = generate("river.datasets.synth:SEA", 7, rows=200, params={"variant": 2})
    pairs = list(synth.SEA(variant=2, seed=7).take(200))
    assert stream.X.tolist() == [list(x.values()) for x, _ in pairs]
    assert [stream.classes[code] for code in stream.y] == [str(label) for _, label in pairs]


def test_rivers_several_seeds_and_nested_generators_are_all_seeded():
    pytest.importorskip("river")
    sine = [{"generator": "river.datasets.synth:Sine", "params": {"classification_function": n}} for n in (0, 1)]
    drifting = {"stream": sine[0], "drift_stream": sine[1], "position": 200, "width": 10}
    for name, params in (("RandomRBF", {}), ("RandomTree", {"seed_tree": 1}), ("ConceptDriftStream", drifting)):
        first, again, other = (generate(f"river.datasets.synth:{name}", s, rows=400, params=params) for s in (0, 0, 1))
        assert np.array_equal(first.X, again.X)
        assert not np.array_equal(first.X, other.X)
    agrees = first.y == (first.X[:, 0] < np.sin(first.X[:, 1]))
    assert (agrees[:150].mean(), agrees[250:].mean()) == (1, 0)
