"""The generators that a study can name. Each is imported on first use."""

from collections.abc import Mapping
from itertools import combinations
from pkgutil import resolve_name
from typing import Any

import numpy as np

from driftstudy.base.errors import unknown
from driftstudy.streams.generators.base import Generator
from driftstudy.streams.stream import Stream

GENERATORS = {
    "sine": "concepts:Sine",
    "sea": "concepts:Sea",
    "stagger": "concepts:Stagger",
    "agrawal": "concepts:Agrawal",
    "led": "concepts:Led",
    "hyperplane": "moving:Hyperplane",
    "rbf": "moving:MovingRbf",
    "clusters": "moving:MovingClusters",
}


def is_imported(name: str) -> bool:
    """Whether this names code outside the project, as `file.py:function` or `package.module:Class`."""
    return ":" in name


def generator_class(name: str) -> type[Generator]:
    if not (is_imported(name) or name in GENERATORS):
        raise unknown("generator", name, GENERATORS)
    return resolve_name(f"{__package__}.{GENERATORS.get(name, 'imported:Imported')}")


def build(name: str, keys: Mapping[str, Any]) -> Generator:
    """The generator with these keys, checked. Only a generator without an end of its own is told `rows`."""
    kind = generator_class(name)
    own = {key: value for key, value in keys.items() if key != "rows" or key in kind.model_fields}
    return kind.model_validate(own | {"source": name} if is_imported(name) else own)


def generate(name: str, seed: int, **keys: Any) -> Stream:
    return build(name, keys).make(seed)


def severities(generator: str, seed: int, draws: int = 1_000_000, **keys: Any) -> list[dict[str, object]]:
    """A row per pair of concepts, and none where concepts are no rules. Inputs have no balancing or noise."""
    kind = generator_class(generator)
    labels = kind.concept_labels(seed, draws, **keys)
    return [
        {"generator": kind.title, "concept_a": a, "concept_b": b, "percent": 100 * np.mean(labels[a] != labels[b])}
        for a, b in combinations(labels, 2)
    ]
