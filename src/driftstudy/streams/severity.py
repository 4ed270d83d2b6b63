"""Drift severity: how often two concepts disagree (OSNN supplement, Eq. 1)."""

from itertools import combinations

import numpy as np

from driftstudy.streams.concepts import GENERATORS


def severities(generator: str, seed: int, draws: int = 1_000_000) -> list[dict[str, object]]:
    """A row per pair of concepts. Inputs are drawn without balancing, noise or perturbation."""
    source = GENERATORS[generator]
    raw = source.draw(np.random.default_rng(seed), draws)
    labels = {concept: source.classify(concept, raw) for concept in range(1, source.n_concepts + 1)}
    return [
        {"generator": source.title, "concept_a": a, "concept_b": b, "percent": 100 * np.mean(labels[a] != labels[b])}
        for a, b in combinations(labels, 2)
    ]
