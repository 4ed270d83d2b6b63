"""The four generators' inputs and concepts, as MOA 2018.6 defines them. A concept maps raw inputs to classes."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator as Random

from driftstudy.base.arrays import Array


@dataclass(frozen=True)
class Input:
    """A raw input and its fixed limits. An unordered one takes the whole numbers from `low` to `high`."""

    name: str
    low: float
    high: float
    unordered: bool = False


@dataclass(frozen=True)
class Generator:
    title: str
    inputs: tuple[Input, ...]
    n_concepts: int
    draw: Callable[[Random, int], Array]
    classify: Callable[[int, Array], Array]
    label_noise: float = 0.0
    perturb: Callable[[Random, Array], Array] = field(default=lambda rng, raw: raw)


def _sine_class(concept: int, raw: Array) -> Array:
    x1, x2 = raw[:, 0], raw[:, 1]
    boundary = np.sin(x1) if concept <= 2 else 0.5 + 0.3 * np.sin(3 * np.pi * x1)
    return (x2 >= boundary) if concept % 2 else (x2 < boundary)


def _sea_class(concept: int, raw: Array) -> Array:
    return raw[:, 0] + raw[:, 1] > (8, 9, 7, 9.5, 4)[concept - 1]


def _stagger_class(concept: int, raw: Array) -> Array:
    size, colour, shape = raw.T
    small, red, green, circle = size == 0, colour == 0, colour == 2, shape == 0
    return (small & red, green | circle, ~small)[concept - 1]


def _agrawal_draw(rng: Random, n: int) -> Array:
    """Money is in thousands."""
    salary = rng.uniform(20, 150, n)
    commission = np.where(salary >= 75, 0.0, rng.uniform(10, 75, n))
    age, elevel, car, zipcode = (rng.integers(low, high + 1, n) for low, high in ((20, 80), (0, 4), (0, 19), (0, 8)))
    hvalue = (9 - zipcode) * 100 * rng.uniform(0.5, 1.5, n)
    hyears, loan = rng.integers(1, 31, n), rng.uniform(0, 500, n)
    return np.array([salary, commission, age, elevel, car, zipcode, hvalue, hyears, loan]).T


def _agrawal_class(concept: int, raw: Array) -> Array:
    salary, commission, age, elevel, _, _, hvalue, hyears, loan = raw.T

    def by_age(values: Array, *ranges: tuple[int, int]) -> Array:
        young, middle, old = ((low <= values) & (values <= high) for low, high in ranges)
        return np.where(age < 40, young, np.where(age < 60, middle, old))

    def earns(pay: Array) -> Array:
        return by_age(pay, (50, 100), (75, 125), (25, 75))

    def educated() -> Array:
        return by_age(elevel, (0, 1), (1, 3), (2, 4))

    income = 2 * (salary + commission) / 3
    class_zero: dict[int, Callable[[], Array]] = {
        1: lambda: (age < 40) | (age >= 60),
        2: lambda: earns(salary),
        3: educated,
        4: lambda: np.where(educated(), by_age(salary, (25, 75), (50, 100), (50, 100)), earns(salary)),
        5: lambda: np.where(
            earns(salary),
            by_age(loan, (100, 300), (200, 400), (300, 500)),
            by_age(loan, (200, 400), (300, 500), (100, 300)),
        ),
        6: lambda: earns(salary + commission),
        7: lambda: income - loan / 5 - 20 > 0,
        8: lambda: income - 5 * elevel - 20 > 0,
        9: lambda: income - 5 * elevel - loan / 5 - 10 > 0,
        10: lambda: income - 5 * elevel + hvalue * np.maximum(hyears - 20, 0) / 50 - 10 > 0,
    }
    return ~class_zero[concept]()


def _agrawal_perturb(rng: Random, raw: Array) -> Array:
    salary, commission, age, elevel, car, zipcode, hvalue, hyears, loan = raw.T

    def shake(values: Array, low: float, high: float, span: Array | None = None) -> Array:
        width = high - low if span is None else span
        return np.clip(values + 0.05 * width * rng.uniform(-1, 1, len(values)), low, high)

    columns = [
        shake(salary, 20, 150),
        np.where(commission > 0, shake(commission, 10, 75), 0.0),
        np.round(shake(age, 20, 80)),
        elevel,
        car,
        zipcode,
        # MOA's cap of 135 flattens most house values. The paper's source streams have it, so it stays.
        shake(hvalue, 0, 135, span=(9 - zipcode) * 100),
        np.round(shake(hyears, 1, 30)),
        shake(loan, 0, 500),
    ]
    return np.column_stack(columns)


GENERATORS = {
    "sine": Generator(
        "Sine", tuple(Input(f"x{i}", 0, 1) for i in (1, 2, 3, 4)), 4, lambda rng, n: rng.random((n, 4)), _sine_class
    ),
    "sea": Generator(
        "SEA",
        tuple(Input(f"x{i}", 0, 10) for i in (1, 2, 3)),
        5,
        lambda rng, n: 10 * rng.random((n, 3)),
        _sea_class,
        label_noise=0.1,
    ),
    "stagger": Generator(
        "STAGGER",
        (Input("size", 0, 2), Input("colour", 0, 2, unordered=True), Input("shape", 0, 2, unordered=True)),
        3,
        lambda rng, n: rng.integers(0, 3, (n, 3)).astype(float),
        _stagger_class,
    ),
    "agrawal": Generator(
        "Agrawal",
        (
            Input("salary", 20, 150),
            Input("commission", 0, 75),
            Input("age", 20, 80),
            Input("elevel", 0, 4),
            Input("car", 0, 19, unordered=True),
            Input("zipcode", 0, 8, unordered=True),
            Input("hvalue", 0, 135),
            Input("hyears", 1, 30),
            Input("loan", 0, 500),
        ),
        10,
        _agrawal_draw,
        _agrawal_class,
        perturb=_agrawal_perturb,
    ),
}
