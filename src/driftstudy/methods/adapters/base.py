"""What the adapters share. Where a model has no answer, a label seen so far is predicted, so no row escapes a score."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import UserError, unknown
from driftstudy.base.seeds import derive_seed
from driftstudy.base.user_code import load_object
from driftstudy.methods.nesting import as_nested, is_named_step

Answer = tuple[Array, Array | None]  # Class codes, and probabilities if the model gives them.
_COUNTING_MODELS = ("MultinomialNB", "ComplementNB", "CategoricalNB")


class Adapter:
    """One call to the model gives both the classes and the probabilities of a step."""

    options: tuple[str, ...] = ()  # Parameters of the adapter, not of the model.
    model: Any
    counts: Array
    gives_probabilities: bool
    _latest: tuple[bytes, Array | None] | None = None

    @classmethod
    def of_class(cls, model_class: Any, params: dict[str, Any], supplied: Mapping[str, Any]) -> Self:
        raise NotImplementedError

    @classmethod
    def of_object(cls, model: Any, options: dict[str, Any], supplied: Mapping[str, Any]) -> Self:
        """Around an untrained copy of `model`, in which every unset seed follows the run's."""
        raise NotImplementedError

    @classmethod
    def options_for(cls, model: Any) -> tuple[str, ...]:
        return cls.options

    def predict(self, X: Array) -> Array:
        codes, probabilities = self._answer(X)
        self._latest = X.tobytes(), probabilities
        return codes

    @property
    def predict_proba(self) -> Callable[[Array], Any]:
        if not self.gives_probabilities:
            raise AttributeError(f"{type(self.model).__name__} gives no probabilities")
        return self._beliefs

    def _beliefs(self, X: Array) -> Array:
        if self._latest and self._latest[0] == X.tobytes():
            return np.array(self._latest[1])
        return np.array(self._answer(X)[1])

    def _answer(self, X: Array) -> Answer:
        raise NotImplementedError


class RowAdapter(Adapter):
    """For a library that takes one row at a time. Its abstentions become the commonest label so far."""

    learns_unlabelled = False

    def learn(self, X: Array, y: Array) -> None:
        self._latest, used = None, (y != UNLABELLED) | self.learns_unlabelled
        if used.any():
            for row, label in zip(self._rows(X[used]), y[used].tolist(), strict=True):
                self._teach(row, label)
            self._count(y)

    def run_steps(self, X: Array, y: Array, bounds: Array, probabilities: Array | None = None) -> Array:
        rows, labels, answers = self._rows(X), y.tolist(), []
        ask, teach, teach_all = self._ask, self._teach, self.learns_unlabelled
        for start, stop in pairwise(bounds.tolist()):
            for index in range(start, stop):
                answers.append(ask(rows[index]))
            for index in range(start, stop):
                if teach_all or labels[index] != UNLABELLED:
                    teach(rows[index], labels[index])
        revealed = y[:, None] == np.arange(len(self.counts))
        before_step = np.repeat((revealed.cumsum(axis=0) - revealed)[bounds[:-1]], np.diff(bounds), axis=0)
        codes, beliefs = self._completed(answers, self.counts + before_step)
        if probabilities is not None:
            probabilities[:] = beliefs
        self._latest = None
        self._count(y)
        return codes

    def _answer(self, X: Array) -> Answer:
        return self._completed([self._ask(row) for row in self._rows(X)], self.counts[None].repeat(len(X), axis=0))

    def _completed(self, answers: list[tuple[Any, Any]], counts: Array) -> Answer:
        """`counts` has, for each row, the labels of each class that had come when it was predicted."""
        codes = np.array([UNLABELLED if code is None else code for code, _ in answers], dtype=np.int64)
        abstained = codes == UNLABELLED
        codes[abstained] = counts[abstained].argmax(axis=1)
        if not self.gives_probabilities:
            return codes, None
        blank = (0.0,) * counts.shape[1]
        given = [blank if votes is None else votes for _, votes in answers]
        weights = np.array(given, dtype=np.float64).reshape(counts.shape)
        weights[abstained] = counts[abstained] + 1
        return codes, normalised(weights)

    def _count(self, y: Array) -> None:
        self.counts += np.bincount(y[y != UNLABELLED], minlength=len(self.counts))

    def _rows(self, X: Array) -> Sequence[Any]:
        raise NotImplementedError

    def _ask(self, row: Any) -> tuple[Any, Any]:
        """The class and a weight for each class; either may be None."""
        raise NotImplementedError

    def _teach(self, row: Any, label: int) -> None:
        raise NotImplementedError


def normalised(weights: Array) -> Array:
    """Rows that sum to 1; equal shares where the weights say nothing."""
    totals = weights.sum(axis=1, keepdims=True)
    usable = np.isfinite(totals) & (totals > 0)
    return np.divide(weights, totals, out=np.full(weights.shape, 1 / weights.shape[1]), where=usable)


def parts(model: Any) -> list[Any]:
    """A River or scikit-learn model, and the estimators inside it."""
    found, seen, waiting = [], set(), [model]
    while waiting:
        item = waiting.pop()
        if id(item) in seen:
            continue
        seen.add(id(item))
        if hasattr(item, "learn_one") or hasattr(item, "fit"):
            found.append(item)
            waiting += getattr(item, "__dict__", {}).values()
        elif isinstance(item, list | tuple | dict):
            waiting += item.values() if isinstance(item, dict) else item
    return found


def counting_model(model: Any) -> str:
    """The name of a part that reads the stream's own values as counts, if there is one."""
    names = [type(part).__name__ for part in parts(model)]
    return "" if "Pipeline" in names else next((name for name in names if name in _COUNTING_MODELS), "")


def refuse_negative(X: Array, counting: str) -> None:
    if counting and (X < 0).any():
        raise UserError(
            f"{counting} needs counts, but the rows hold negative values. Scaling makes such values: give the stream "
            "`scaling: none` (on the command line, --read scaling=none)."
        )


def not_a_classifier(model: Any) -> UserError:
    name = model.__name__ if isinstance(model, type) else type(model).__name__
    return UserError(f"{name} is not a classifier with one class per row. Name one that predicts classes.")


# Constructing a library's estimator from plain parameters, among which are further estimators.

SEEDS = ("seed", "random_state", "random_seed")
_NAMED_LISTS = ("steps", "estimators", "transformer_list")  # scikit-learn wants these as (name, estimator) pairs.


def build(maker: Any, params: Mapping[str, Any], seed: int, options: Sequence[str] = (), **shared: Any) -> Any:
    """`maker(**params)`. It and each nested estimator get a seed of their own, and whatever they name of `shared`.

    Args:
        options: Further names to offer for a misspelt parameter.
    """
    title = getattr(maker, "__name__", type(maker).__name__)
    try:
        named = inspect.signature(maker).parameters
    except (TypeError, ValueError):  # Some compiled classes have no signature.
        named = inspect.signature(lambda **params: None).parameters
    open_ended = any(parameter.kind is parameter.VAR_KEYWORD for parameter in named.values())
    if not open_ended and (stray := [name for name in params if name not in named]):
        raise unknown(f"parameter of {title}:", stray[0], [*named, *options])
    arguments = {name: value for name, value in shared.items() if name in named}
    seeds = [name for name in SEEDS if name in named]
    if seeds and not any(name in params for name in seeds):  # CatBoost has two names for it, and refuses both at once.
        arguments[seeds[0]] = seed
    if missing := [name for name in named if _is_required(named[name]) and name not in {**arguments, **params}]:
        raise UserError(
            f"Cannot construct {title}: it needs {' and '.join(missing)}. Give that in params, or with --set; "
            "name an estimator as module:Class."
        )
    positional: list[Any] = []
    for name, given in params.items():
        value, parameter = _built(given, derive_seed(seed, name), shared), named.get(name)
        if parameter and parameter.kind is parameter.VAR_POSITIONAL:
            positional = list(value) if isinstance(value, list | tuple) else [value]
        elif isinstance(value, list) and parameter and isinstance(parameter.default, tuple):
            arguments[name] = tuple(value)
        elif isinstance(value, list) and name in _NAMED_LISTS and hasattr(maker, "get_params"):
            arguments[name] = _with_names(value)
        else:
            arguments[name] = value
    try:
        return maker(*positional, **arguments)
    except Exception as error:
        cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
        raise UserError(f"Cannot construct {title}: {cause}. Correct its params.") from error


def _is_required(parameter: inspect.Parameter) -> bool:
    variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return parameter.default is parameter.empty and not variadic


def _built(value: Any, seed: int, shared: Mapping[str, Any]) -> Any:
    if nested := as_nested(value):
        return build(load_object(nested["method"]), nested["params"], seed % 2**31, **shared)
    if is_named_step(value):
        return value[0], _built(value[1], seed, shared)
    if type(value) is list:
        return [_built(item, derive_seed(seed, index), shared) for index, item in enumerate(value)]
    if type(value) is dict:  # A study file's keys are text, but a class's weight is found by its code.
        return {int(key) if isinstance(key, str) and key.isdecimal() else key: item for key, item in value.items()}
    return value


def _with_names(steps: list[Any]) -> list[tuple[Any, ...]]:
    return [
        tuple(step) if isinstance(step, list | tuple) else (f"{type(step).__name__.lower()}-{index}", step)
        for index, step in enumerate(steps)
    ]
