"""Drift detectors, which read 1 for an error and 0 for a hit: MOA's three, and a test that also dates the change."""

import math
from typing import Any, NamedTuple

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.compiled import compiled, kernel
from driftstudy.methods.learner import one_of

STABLE, WARNING, CHANGE = range(3)
KINDS = ("ddm", "eddm", "adwin")
DDM, EDDM, ADWIN = range(len(KINDS))
_WARM_UP = 30  # Inputs for DDM, and errors for EDDM, before a change can be reported.
_EDDM_WARNING, _EDDM_CHANGE = 0.95, 0.90
_ADWIN_DELTA, _ADWIN_CLOCK = 0.002, 32  # It looks for a cut once in so many inputs.
_BUCKETS_PER_SIZE = 5

_COUNTERS = np.dtype(
    [(name, np.int64) for name in ("level", "inputs", "errors", "last_error", "buckets", "width")]
    + [(name, np.float64) for name in ("mean", "squares", "best", "best_deviation", "total")]
)
_BUCKET = np.dtype([("size", np.int64), ("total", np.float64)])


class Detector(NamedTuple):
    kind: int
    counters: Array
    buckets: Array  # ADWIN's window, oldest first.


def new_detector(kind: str) -> Detector:
    index = KINDS.index(one_of("detector", kind, *KINDS))
    return Detector(index, np.zeros(1, _COUNTERS), np.zeros(64 * _BUCKETS_PER_SIZE, _BUCKET))


class ErrorDetector:
    """One of the three, for Python to call in the way that River's are called."""

    def __init__(self, kind: str) -> None:
        self._detector = new_detector(kind)
        self.warning_detected = self.drift_detected = False

    def update(self, error: int) -> None:
        level = levels(self._detector, np.array([error], dtype=bool))[0]
        self.warning_detected, self.drift_detected = level == WARNING, level == CHANGE


@compiled
def levels(detector: Detector, errors: Array) -> Array:
    """The level after each of many inputs."""
    out = np.empty(len(errors), dtype=np.int64)
    for i in range(len(errors)):
        out[i] = observe(detector, errors[i])
    return out


@kernel
def observe(detector: Detector, error: bool) -> int:
    state = detector.counters[0]
    if state.level == CHANGE and detector.kind != ADWIN:
        state.level = state.inputs = state.errors = state.last_error = 0
        state.mean = state.squares = state.best = 0.0
    state.inputs += 1
    if detector.kind == DDM:
        state.level = _ddm(state, error)
    elif detector.kind == EDDM:
        state.level = _eddm(state) if error else state.level
    else:
        state.level = _adwin(state, detector.buckets, error)
    return int(state.level)


@kernel
def _ddm(state: Any, error: bool) -> int:
    """Gama et al. 2004: the error rate p, with its deviation s, against the lowest p + s so far."""
    state.mean += (error - state.mean) / state.inputs
    p, n = state.mean, state.inputs
    s = math.sqrt(p * (1 - p) / n)
    if n < _WARM_UP - 1:
        return STABLE
    if n == _WARM_UP - 1 or p + s <= state.best + state.best_deviation:
        state.best, state.best_deviation = p, s
    if n >= _WARM_UP and p + s > state.best + 3 * state.best_deviation:
        return CHANGE
    return WARNING if p + s > state.best + 2 * state.best_deviation else STABLE


@kernel
def _eddm(state: Any) -> int:
    """Baena-García et al. 2006: the gap between errors, plus two deviations, against its highest value so far."""
    gap, before = state.inputs - state.last_error, state.mean
    state.last_error = state.inputs
    state.errors += 1
    state.mean += (gap - before) / state.errors
    state.squares += (gap - before) * (gap - state.mean)
    reach = state.mean + 2 * math.sqrt(state.squares / state.errors)
    if reach > state.best:
        if state.inputs >= _WARM_UP:
            state.best = reach
        return STABLE
    if state.errors <= _WARM_UP or reach / state.best >= _EDDM_WARNING:
        return STABLE
    return CHANGE if reach / state.best < _EDDM_CHANGE else WARNING


@kernel
def _adwin(state: Any, buckets: Array, error: bool) -> int:
    """Bifet and Gavaldà 2007: drop the old end of the window while its mean differs from the rest."""
    before, dropped = state.total / max(state.width, 1), False
    buckets[state.buckets].size, buckets[state.buckets].total = 1, error
    state.buckets += 1
    state.width += 1
    state.total += error
    oldest = state.buckets - _BUCKETS_PER_SIZE - 1
    while oldest >= 0 and buckets[oldest].size == buckets[oldest + _BUCKETS_PER_SIZE].size:
        buckets[oldest].size *= 2
        buckets[oldest].total += buckets[oldest + 1].total
        _remove_bucket(state, buckets, oldest + 1)
        oldest -= _BUCKETS_PER_SIZE
    while state.inputs % _ADWIN_CLOCK == 0 and _has_cut(state, buckets):
        state.width -= buckets[0].size
        state.total -= buckets[0].total
        _remove_bucket(state, buckets, 0)
        dropped = True
    return CHANGE if dropped and state.total / state.width > before else STABLE


@kernel
def _has_cut(state: Any, buckets: Array) -> bool:
    mean = state.total / state.width
    variance = mean * (1 - mean)  # Exact for inputs of 0 and 1, so buckets need not carry squares.
    n0, total0 = 0, 0.0
    for index in range(state.buckets - 1):
        n0, total0 = n0 + buckets[index].size, total0 + buckets[index].total
        n1 = state.width - n0
        if n0 > 6 and n1 > 6:
            margin = (1 / (n0 - 4) + 1 / (n1 - 4)) * math.log(2 * math.log(state.width) / _ADWIN_DELTA)
            if abs(total0 / n0 - (state.total - total0) / n1) > math.sqrt(2 * margin * variance) + 2 / 3 * margin:
                return True
    return False


@kernel
def _remove_bucket(state: Any, buckets: Array, index: int) -> None:
    state.buckets -= 1
    for i in range(index, state.buckets):
        buckets[i].size, buckets[i].total = buckets[i + 1].size, buckets[i + 1].total


# A likelihood-ratio test for a rise in the error rate, which also says when the rise began.

THRESHOLD = 7.0
LONGEST_RUN, LONGEST_PAST, SHORTEST_PAST = 150, 300, 10


@compiled
def labels_since_change(errors: Array) -> int:
    """How many of the newest `errors` follow a change, or 0 if none is evident.

    For each k, the rate q1 of the last k is set against the rate q0 before them by k KL(q1, q0).
    """
    n, best, chosen = len(errors), THRESHOLD, 0
    if n == 0 or not errors[n - 1]:  # The evidence can only have grown on an error.
        return 0
    recent = earlier = 0.0
    for i in range(max(n - LONGEST_PAST, 0), n):
        earlier += errors[i]
    for k in range(1, min(LONGEST_RUN, n - SHORTEST_PAST)):
        recent += errors[n - k]
        earlier += (errors[n - k - LONGEST_PAST] if n - k >= LONGEST_PAST else 0.0) - errors[n - k]
        q1, q0 = (recent + 0.25) / (k + 0.5), (earlier + 1) / (min(n - k, LONGEST_PAST) + 2)
        if errors[n - k] and k > 1 and q1 > q0:
            evidence = k * (q1 * math.log(q1 / q0) + (1 - q1) * math.log((1 - q1) / (1 - q0)))
            if evidence > best:
                best, chosen = evidence, k
    return chosen
