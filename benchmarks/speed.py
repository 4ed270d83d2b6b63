"""Each learner beside its peers: the same rows and labels, one thread, CPU time, the median of three warm runs.

python benchmarks/speed.py [trees] [evaluate] [osnn] [batch] [ulsif] [forest] [relay] [kernels] [cold]
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import copy
import math
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numba
import numpy as np
from against_moa import run_moa
from peers import ScikitCompose

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from plain.osnn import PlainOSNN

from driftstudy import evaluate, make_learner, read_stream
from driftstudy.methods.batch import ulsif
from driftstudy.methods.numerics.vector_math import decay
from driftstudy.methods.osnn import blas
from driftstudy.streams.generators.registry import generate

RUNS = 3


def timed(*contenders):
    """The median CPU time and the last result of each. They take turns, so that a busy spell falls on all alike."""
    seconds, results = [[] for _ in contenders], [None] * len(contenders)
    for _ in range(RUNS):
        for index, prepare in enumerate(contenders):
            work = prepare()
            start = time.process_time()
            results[index] = work()
            seconds[index].append(time.process_time() - start)
    return list(zip(np.median(seconds, axis=1), results, strict=True))


def stepping(learner, X, y, size=1):
    """A contender that runs a fresh copy of the learner, or of what it makes, over the rows."""
    bounds = np.append(np.arange(0, len(X), size), len(X))

    def run(fresh):
        if hasattr(fresh, "run_steps"):
            return fresh.run_steps(X, y, bounds)
        predictions = []
        for start in bounds[:-1]:
            predictions.append(fresh.predict(X[start : start + size]))
            fresh.learn(X[start : start + size], y[start : start + size])
        return np.concatenate(predictions)

    def prepare():
        fresh = learner() if callable(learner) else copy.deepcopy(learner)
        return lambda: run(fresh)

    return prepare


def river(model, X, y):
    """River's own loop, on rows that are already dictionaries."""
    rows = list(zip((dict(enumerate(row)) for row in X.tolist()), y.tolist(), strict=True))

    def run(fresh):
        predictions = []
        for row, label in rows:
            predictions.append(fresh.predict_one(row) or 0)
            if label >= 0:
                fresh.learn_one(row, label)
        return np.array(predictions)

    return lambda: lambda fresh=model.clone(): run(fresh)  # noqa: B008


def report(ours, peer, own, other, truth, skip=0):
    speeds = (f"{len(truth) / seconds:,.0f}" for seconds, _ in (own, other))
    accuracies = (f"{100 * np.mean((predictions == truth)[skip:]):.1f}" for _, predictions in (own, other))
    line(ours, peer, " / ".join(speeds), " / ".join(accuracies), other[0] / own[0])


def line(ours, peer, speeds, accuracies, ratio):
    print(
        f"| {ours} | {peer} | {speeds} | {accuracies} | {ratio:.1f} |",
        flush=True,
    )


def labelled(name, share, rows=None):
    stream = read_stream(name)
    X, truth = stream.X[:rows], stream.y[:rows]
    return X, np.where(np.random.default_rng(0).random(len(truth)) < share, truth, -1), truth


def trees():
    from river import ensemble, tree

    leaf = tree.HoeffdingTreeClassifier(leaf_prediction="nb")
    in_river = {"htnb": leaf, "ozabag": ensemble.BaggingClassifier(leaf, n_models=10, seed=0)}
    for method in ("htnb", "ozabag", "oaue", "rcd"):
        for name, share in (("sea1", 1), ("sea1", 0.1), ("agrawal1", 1), ("agrawal1", 0.1)):
            X, y, truth = labelled(name, share)
            title, learner = f"{method}, {name}, {share:.0%}", make_learner(method, 2, X.shape[1])
            stepping(learner, X, y)()()
            warm_up = 1 if method == "rcd" else 10
            seconds, predictions = run_moa(method, X, y, warm_up + RUNS)
            report(title, "MOA", *timed(stepping(learner, X, y)), (np.median(seconds[warm_up:]), predictions), truth)
            if method in in_river:
                X, y, truth = labelled(name, share, rows=None if method == "htnb" else 4000)  # River's bag is slow.
                report(title, "River", *timed(stepping(learner, X, y), river(in_river[method], X, y)), truth)


def evaluated():
    """The whole call of `evaluate`, with its preparing and scoring, and then the `seconds` that it reports."""
    for generator in ("sea", "agrawal"):
        stream = generate(generator, 0, concepts=[1, 2, 3, 4], rows_per_concept=25_000)
        ours, theirs = (partial(evaluate, stream, name) for name in ("htnb", "river.tree:HoeffdingTreeClassifier"))
        ours()
        (own, scores), (other, peer) = timed(lambda ours=ours: ours, lambda theirs=theirs: theirs)
        accuracies = f"{scores['accuracy'].item():.1f} / {peer['accuracy'].item():.1f}"
        for part, times in (("call", (own, other)), ("learner", (scores["seconds"].item(), peer["seconds"].item()))):
            speeds = " / ".join(f"{len(stream) / seconds:,.0f}" for seconds in times)
            line(f"htnb through evaluate, {generator}, the {part}", "River", speeds, accuracies, times[1] / times[0])


def osnn():
    X, y, truth = labelled("sine2", 0.2)
    square = np.ones((1000, 1000), dtype=np.float32)
    peak = 2e9 / timed(lambda: lambda: square @ square.copy())[0][0]
    for H, N, rows in ((100, 200, 600), (600, 300, 60)):
        ours, plain = make_learner("osnn", 2, 4, centres=H, window=N), PlainOSNN(2, 4, centres=H, window=N)
        ours.learn(X[:1000], y[:1000])  # Both are timed from this state, past the warm-up.
        plain.C, plain.w = ours._state.graph.points[:H].copy(), ours._state.weights.copy()
        plain.X, plain.y, later = X[1000 - N : 1000], y[1000 - N : 1000], slice(1000, 1000 + rows)
        plain.set_widths()
        own, other = timed(stepping(ours, X[later], y[later]), stepping(plain, X[later], y[later]))
        # The least arithmetic in a Newton step: the symmetric product and its Cholesky factor.
        share = (min(H, N) ** 2 * max(H, N) + min(H, N) ** 3 / 3) * rows / own[0] / peak
        report(f"osnn ({H}, {N}), at {share:.0%} of {peak / 1e9:.0f} GFLOP/s", "plain NumPy", own, other, truth[later])


def orbit(steps):
    clusters = [
        {"label": str(i), "path": [[4 * np.cos(i * np.pi / 2), 4 * np.sin(i * np.pi / 2)]], "turns": steps / 100}
        for i in range(4)
    ]
    stream = generate("clusters", 0, clusters=clusters, steps=steps, rows_per_step=2000)
    return stream.X, np.where(np.arange(len(stream)) < 2000, stream.y, -1), stream.y


def batch():
    for method, steps, peer, title in (
        ("level_iw", 5, make_learner("level_iw", 4, 2, centres=2000), "itself, every row a centre"),
        ("compose", 20, ScikitCompose(4, k=4), "the same on scikit-learn"),
    ):
        X, y, truth = orbit(steps)
        ours = stepping(make_learner(method, 4, 2), X, y, 2000)
        ours()()
        report(method, title, *timed(ours, stepping(peer, X, y, 2000)), truth, skip=2000)


def density_ratio():
    from densratio import densratio

    rng, grid = np.random.default_rng(0), list(ulsif.GRID)
    train, test = rng.normal(0, 1, (1000, 2)), rng.normal(0.3, 0.8, (1000, 2))
    truth = np.exp((train**2 / 2 - (train - 0.3) ** 2 / (2 * 0.8**2)).sum(axis=1)) / 0.8**2
    ulsif.importance_weights(train, test, rng)
    own, other = timed(
        lambda: lambda: ulsif.importance_weights(train, test, rng),
        lambda: (
            lambda: densratio(
                test, train, alpha=0, sigma_range=grid, lambda_range=grid, verbose=False
            ).compute_density_ratio(train)
        ),
    )
    errors = (f"{np.sqrt(np.mean((weights - truth) ** 2)):.2f}" for _, weights in (own, other))
    speeds = f"{1000 / own[0]:,.0f} / {1000 / other[0]:,.0f}"
    line("uLSIF, leave-one-out", "densratio", speeds, "RMS error " + " / ".join(errors), other[0] / own[0])


def forest():
    from river.forest import ARFClassifier

    for name in ("sea1", "agrawal1"):
        X, y, truth = labelled(name, 0.1, rows=8000)
        ours = stepping(make_learner("renewal_forest", 2, X.shape[1], categories=read_stream(name).categories), X, y)
        ours()()
        report(
            f"renewal_forest, {name}, 10%",
            "River's forest",
            *timed(ours, river(ARFClassifier(10, seed=0), X, y)),
            truth,
        )


def relay():
    for name in ("elec-full", "insects-gradual"):
        X, y, truth = labelled(name, 0.05, rows=10_000)
        ours, theirs = (
            stepping(partial(make_learner, method, int(truth.max()) + 1, X.shape[1], **params), X, y)
            for method, params in (("relay", {}), ("capymoa.classifier:StreamingRandomPatches", {"ensemble_size": 30}))
        )
        ours()(), theirs()()
        report(f"relay, {name}, 5%", "MOA's SRP with 30 members", *timed(ours, theirs), truth)
    rng = np.random.default_rng(0)
    for rows, width, n_classes in (
        (50_000, 10, 2),
        (200_000, 10, 2),
        (400_000, 10, 2),
        (10_000, 500, 2),
        (10_000, 20, 200),
    ):
        truth = rng.integers(0, n_classes, rows)
        X, start = rng.normal(size=(n_classes, width))[truth] + 2 * rng.normal(size=(rows, width)), time.process_time()
        learner = make_learner("relay", n_classes, width)
        for part in np.array_split(np.arange(rows), rows // 2500):
            learner.run_steps(X[part], np.where(rng.random(2500) < 0.05, truth[part], -1), np.arange(2501))
        print(f"relay, {rows:,} rows, {width} features, {n_classes} classes: {time.process_time() - start:.1f} s")


def kernels():
    """`vector_math` and `blas` beside the plain calls that they replace, inside compiled code."""
    rng, options = np.random.default_rng(0), {"fastmath": {"reassoc", "contract", "nsz"}}

    def compare(ours, plain, first, second, *arguments):
        first(*arguments), second(*arguments)
        own, other = timed(*(lambda f=f: lambda: [f(*arguments) for _ in range(2000)] for f in (first, second)))
        print(f"{ours} beside {plain}: {other[0] / own[0]:.1f} times as fast")

    def summed(function):
        @numba.njit(**options)
        def apply(values, out):
            for i in range(len(values)):
                out[i] = function(values[i])

        return apply

    values = rng.uniform(0, 10, 20_000).astype(np.float32)
    compare("decay", "math.exp", summed(decay), summed(numba.njit(lambda x: math.exp(-x))), values, values.copy())

    @numba.njit
    def by_blas(A, out, integers, one_zero):
        blas.gram(A, len(A), A.shape[1], False, out, integers, one_zero)
        blas.cholesky(out, len(out), integers)

    by_numpy = numba.njit(lambda A, out, integers, one_zero: np.linalg.cholesky(A.T @ A))
    A, scratch = rng.normal(size=(500, 100)).astype(np.float32), np.zeros(blas.ARGUMENTS, np.int32)
    compare("blas", "A.T @ A and cholesky", by_blas, by_numpy, A, A[:100].copy(), scratch, np.float32([1, 0]))


def cold():
    def cpu_seconds(*arguments, **environment):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(
            [sys.executable, "-m", "driftstudy", *arguments],
            env=os.environ | environment,
            check=True,
            capture_output=True,
        )
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    print(f"\n--help: {np.median([cpu_seconds('--help') for _ in range(RUNS)]):.2f} CPU seconds")
    print("\n| evaluate sine1, 1% labels | First ever, CPU seconds | Again |\n|---|--:|--:|")
    for method in ("htnb", "ddd", "osnn_supervised", "level_iw", "compose", "renewal_forest", "relay"):
        with tempfile.TemporaryDirectory() as cache:
            command = ("evaluate", "sine1", "--method", method, "--labels", "uniform:0.01")
            print(
                f"| {method} |",
                *(f"{cpu_seconds(*command, NUMBA_CACHE_DIR=cache):.1f} |" for _ in range(2)),
                flush=True,
            )


if __name__ == "__main__":
    parts = {
        "trees": trees,
        "evaluate": evaluated,
        "osnn": osnn,
        "batch": batch,
        "ulsif": density_ratio,
        "forest": forest,
        "relay": relay,
        "kernels": kernels,
        "cold": cold,
    }
    print("| Ours | Peer | Rows per second, ours / peer | Accuracy | Times as fast |\n|---|---|--:|--:|--:|")
    for part in sys.argv[1:] or parts:
        parts[part]()
