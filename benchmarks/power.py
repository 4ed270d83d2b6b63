"""How often the comparison finds a difference that is not there, and how often one that is.

    python benchmarks/power.py [TRIALS]

It prints the tables of docs/results.md. The tests run a few of the same simulations.
"""

import sys
from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from driftstudy import Comparison, Stream, compare
from driftstudy.evaluation.run import Run
from driftstudy.evaluation.scoring import period_scores, period_starts, pseudo_values, score, stretch_count
from driftstudy.metrics.registry import METRICS
from driftstudy.ranking.blocks import Blocks
from driftstudy.ranking.comparison import comparison_of
from driftstudy.ranking.paired import OneStream

ALPHA, TRIALS = 0.05, 1000
MEASURED = [METRICS[name] for name in ("accuracy", "average_precision", "plain_f_score")]
ROWS, REPLICATES = 4000, 3
SKILL, THRESHOLD = 2.0, 1.8  # In deviations of a method's noise.
SKILL_BETWEEN_SEEDS = 0.05
SHARED_NOISE, OWN_NOISE, SEED_NOISE = 0.4, 0.5, 0.1  # Shares of the variance.


def over_streams(streams: int, methods: int, lead: float, trials: int, floor: bool = False) -> Iterator[Comparison]:
    """Each method suits each stream by a skewed amount with a deviation of 1. The first gains `lead` on all."""
    rng = np.random.default_rng([streams, methods])
    for _ in range(trials):
        scores = rng.normal(75, 10, (streams, 1)) - rng.gamma(4, 0.5, (streams, methods))
        scores[:, 0] += lead
        table = pd.DataFrame(scores, columns=[f"m{method}" for method in range(methods)])
        if floor:
            table["floor"] = scores.mean(axis=1) - rng.uniform(5, 30, streams)
        yield compare(table.rename_axis("stream"), "accuracy", ALPHA)


def on_one_stream(
    methods: int, correlation: float, lead: float, trials: int, share: float = 0.05, sharp: bool = True
) -> Iterator[dict[str, Comparison]]:
    """A method's score for a row is its skill, if the row is positive, plus noise. The first's skill gains `lead`.

    The noise that is a method's own is the same in every replicate, and has this `correlation` from row to row.
    """
    rng = np.random.default_rng([methods, round(100 * correlation), round(100 * share)])
    for _ in range(trials):
        truth = (rng.random(ROWS) < share).astype(np.int64)
        stream = Stream("log", np.empty((ROWS, 0)), truth, ("no", "yes"))
        shared, first_rows, count = rng.normal(size=ROWS), period_starts(stream), stretch_count(stream)
        runs, parts = [], []
        for method in range(methods):
            fresh = rng.normal(size=ROWS)
            fresh[1:] *= (1 - correlation**2) ** 0.5
            own = lfilter([1], [1, -correlation], fresh)
            for replicate in range(REPLICATES):
                skill = rng.normal(SKILL + lead if method == 0 else SKILL, SKILL_BETWEEN_SEEDS)
                noise = np.sqrt([SHARED_NOISE, OWN_NOISE, SEED_NOISE]) @ [shared, own, rng.normal(size=ROWS)]
                scores = score(_run(skill * truth + noise - THRESHOLD), stream, MEASURED, curves=False)
                identity = {"stream": "log", "method": f"m{method}", "replicate": replicate}
                runs.append(identity | scores.values)
                parts += [
                    identity | part
                    for part in (pseudo_values(scores, count) if sharp else period_scores(scores, first_rows))
                ]
        tables = pd.DataFrame(runs), pd.DataFrame(parts)
        yield {metric.name: _compared(*tables, metric.name, sharp) for metric in MEASURED}


def false_finding(comparison: Comparison) -> bool:
    return any(lead.outcome for method, lead in comparison.leads.items() if method != "floor")


def lone_winner(comparison: Comparison) -> bool:
    return not comparison.tied


def first_wins(comparison: Comparison) -> bool:
    return comparison.leader == "m0" and not comparison.tied


def _run(margins: np.ndarray) -> Run:
    positive = 1 / (1 + np.exp(-margins))
    probabilities = np.column_stack([1 - positive, positive])
    return Run((margins > 0).astype(np.int16), np.arange(ROWS + 1), np.arange(ROWS), probabilities=probabilities)


def _compared(runs: pd.DataFrame, parts: pd.DataFrame, metric: str, sharp: bool) -> Comparison:
    whole, replicates = Blocks.of(runs, metric), Blocks.of(runs, metric, "replicate")
    divided = Blocks.of(parts, metric, "stretch" if sharp else "period") if metric in parts else None
    periods, stretches = (None, divided) if sharp else (divided, None)
    return comparison_of(metric, whole, OneStream(whole, replicates, ALPHA, False, False, periods, stretches))


def print_over_streams(trials: int) -> None:
    print("| Streams | Methods | False finding | False lone winner | Lead of 1 | 2 | 3 |")
    for streams, methods in product((6, 10, 16), (2, 4, 8)):
        equal = list(over_streams(streams, methods, 0, trials, floor=methods > 2))
        rates = [np.mean(list(map(test, equal))) for test in (false_finding, lone_winner)]
        for lead in (1, 2, 3):
            rates.append(np.mean(list(map(first_wins, over_streams(streams, methods, lead, trials // 4, methods > 2)))))
        print(f"| {streams} | {methods} | " + " | ".join(f"{rate:.0%}" for rate in rates) + " |", flush=True)


def print_on_one_stream(trials: int) -> None:
    def cell(found: list[dict[str, Comparison]], test: Callable[[Comparison], bool]) -> str:
        return ", ".join(f"{np.mean([test(one[metric.name]) for one in found]):.0%}" for metric in MEASURED)

    print("\n| Methods | Correlation | Positive | False finding | False lone winner |")
    for methods, correlation, share in ((2, 0, 0.05), (2, 0.9, 0.05), (2, 0.99, 0.05), (2, 0, 0.01), (4, 0.9, 0.05)):
        found = list(on_one_stream(methods, correlation, 0, trials, share))
        cells = cell(found, false_finding), cell(found, lone_winner)
        print(f"| {methods} | {correlation} | {share:.0%} | {' | '.join(cells)} |", flush=True)
    print("\n| Gap | Found by the jackknife | Found by the wide test |")
    for lead in (0.25, 0.5):
        sharp, wide = (list(on_one_stream(2, 0, lead, trials // 4, sharp=sharp)) for sharp in (True, False))
        gaps = (np.mean([one[metric.name].between("m0", "m1").mean for one in sharp]) for metric in MEASURED)
        print(f"| {', '.join(f'{gap:.1f}' for gap in gaps)} | {cell(sharp, first_wins)} | {cell(wide, first_wins)} |")


if __name__ == "__main__":
    for table in (print_over_streams, print_on_one_stream):
        table(int(sys.argv[1]) if len(sys.argv) > 1 else TRIALS)
