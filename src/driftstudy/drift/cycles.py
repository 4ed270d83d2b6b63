"""Daily and weekly cycles: finding them, and taking them out of the signals that are searched for changes."""

import warnings
from dataclasses import replace

import numpy as np
from scipy import ndimage, special

from driftstudy.base.arrays import Array
from driftstudy.drift.changepoints import MEDIAN_SQUARE
from driftstudy.drift.signals import Source

_HOUR, _DAY = 3600, 86_400
CYCLES = {"daily": _DAY, "weekly": 7 * _DAY}
_PHASES = {"daily": 8, "weekly": 7}  # A weekly phase is a whole day, in which any daily cycle cancels.
_FEWEST_CYCLES = 3.8  # Four, whose first and last rows lie a little within their ends.
_FALSE_CYCLES = 1e-3
_SMALLEST_SWING = 0.1  # In the signal's own deviations.
_MOST_SIGNALS = 12  # Of a category, whose commonest levels come first.


def cycles_of(source: Source, times: Array) -> list[str]:
    """The names of the cycles that the source's signals follow."""
    values, found = _signals(source, len(times)), []
    for name, length in CYCLES.items():
        cycles = (times[-1] - times[0]) / length
        if _FEWEST_CYCLES <= cycles <= len(times) / 2 and _repeats(values, times, length, _PHASES[name]):
            found.append(name)
    return found


def without_cycle(source: Source, times: Array, length: int) -> Source:
    """Each signal less its usual departure at that hour of the cycle."""
    values, phases = _signals(source, len(times)), length // _HOUR
    profile, phase = _median(_departures(values, times, length, phases)[0]), (times // _HOUR % phases).astype(int)

    def read(rows: slice) -> Array:
        signals = source.read(rows).astype(np.float32)
        signals[:, : profile.shape[1]] -= profile[phase[rows]]
        return signals

    return replace(source, read=read, numbers=None)


def _signals(source: Source, rows: int) -> Array:
    parts = (source.read(slice(start, start + 2**15))[:, :_MOST_SIGNALS] for start in range(0, rows, 2**15))
    return np.vstack([part.astype(np.float32) for part in parts])


def _repeats(values: Array, times: Array, length: int, phases: int) -> bool:
    """Whether the phases differ by far more than one phase does from cycle to cycle. Medians overlook a step."""
    departures, rows = _departures(values, times, length, phases)
    occupied = np.sum(rows > 0, axis=0) >= 3
    if occupied.sum() < 2:
        return False
    departures, cycles = departures[:, occupied], np.median(np.sum(rows[:, occupied] > 0, axis=0))
    swing = _median(departures).var(axis=0, ddof=1)
    steps = np.diff(departures, axis=0).reshape(-1, values.shape[1])
    noise = np.maximum(_median(steps**2) / (2 * MEDIAN_SQUARE), values.var(axis=0) / np.median(rows[rows > 0]))
    freedom = occupied.sum() / 2  # Neighbouring phases are not independent.
    limit = special.fdtri(freedom, freedom * (cycles - 1), 1 - _FALSE_CYCLES / values.shape[1])
    efficiency = 2 / np.pi  # Of a median, against a mean.
    return bool(
        np.any((efficiency * cycles * swing > limit * noise) & (swing > _SMALLEST_SWING**2 * values.var(axis=0)))
    )


def _departures(values: Array, times: Array, length: int, phases: int) -> tuple[Array, Array]:
    """For each cycle and phase, each signal's mean less its level over the cycle around it, and the rows."""
    cell = (times // (length / phases)).astype(int) - int(times[0] // length) * phases
    cells = (cell[-1] // phases + 1) * phases
    rows = np.bincount(cell, minlength=cells)
    means = np.column_stack([np.bincount(cell, signal, cells) for signal in values.T]) / np.maximum(rows, 1)[:, None]
    sums, counts = (ndimage.uniform_filter1d(part, phases, axis=0) for part in (means, (rows > 0) * 1.0))
    # At either end, the level is that of the nearest whole cycle.
    centre = np.arange(cells).clip(cell[0] + phases // 2, max(cell[-1] - (phases - 1) // 2, cell[0] + phases // 2))
    level = (sums / np.maximum(counts, 1 / phases)[:, None])[centre]
    departures = np.where(rows[:, None] > 0, means - level, np.nan)
    return departures.reshape(-1, phases, values.shape[1]), rows.reshape(-1, phases)


def _median(values: Array) -> Array:
    with warnings.catch_warnings(action="ignore"):  # A phase may have no row in any cycle.
        return np.nan_to_num(np.nanmedian(values, axis=0))
