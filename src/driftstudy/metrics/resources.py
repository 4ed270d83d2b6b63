"""What a run took: labels, the wait for them, time and memory."""

import numpy as np

from driftstudy.metrics.base import Outcome, Series


def labels_used(outcome: Outcome) -> float:
    return len(outcome.revealed_at)


def labels_so_far(outcome: Outcome) -> Series:
    rows = outcome.rows[outcome.curve_periods.stops - 1]
    return rows, np.searchsorted(np.sort(outcome.revealed_at), rows, side="right").astype(float)


def median_delay(outcome: Outcome) -> float:
    return float(np.median(outcome.revealed_at - outcome.labelled_rows)) if len(outcome.revealed_at) else np.nan


def seconds(outcome: Outcome) -> float:
    return outcome.seconds


def model_bytes(outcome: Outcome) -> float:
    return np.nan if outcome.model_bytes is None else outcome.model_bytes
