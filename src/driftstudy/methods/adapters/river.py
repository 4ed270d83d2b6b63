"""River's classifiers and pipelines. They see labelled rows only."""

import copy
import inspect
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError
from driftstudy.base.seeds import derive_seed
from driftstudy.methods.adapters.base import RowAdapter, build, counting_model, not_a_classifier, parts, refuse_negative

_NEED_TEXT_KEYS = ("FFMClassifier", "FwFMClassifier")  # They take a field from each feature's name.
_TIE = 1 - 1e-9


class RiverAdapter(RowAdapter):
    """A row is a dictionary from each column's position, from 0, to its value."""

    def __init__(self, model: Any, n_classes: int) -> None:
        if type(model).__name__ == "Pipeline" and not model.steps:
            raise not_a_classifier(model)
        _check_class(type(_deciding_part(model)))
        if type(model).__module__.startswith("river.ensemble"):
            for member in getattr(model, "models", ()):
                if _is_regressor(type(_deciding_part(member))):
                    raise not_a_classifier(member)
        if n_classes > 2 and not _is_multiclass(model):  # It would treat every class but the first as one.
            from river.multiclass import OneVsRestClassifier

            model = OneVsRestClassifier(model)
        self.model, self.counts = model, np.zeros(n_classes, dtype=np.int64)
        self._inspect_model()

    @classmethod
    def of_class(cls, model_class: Any, params: dict[str, Any], supplied: Mapping[str, Any]) -> Self:
        _check_class(model_class)
        return cls(build(model_class, params, supplied["seed"]), supplied["n_classes"])

    @classmethod
    def of_object(cls, model: Any, options: dict[str, Any], supplied: Mapping[str, Any]) -> Self:
        return cls(_seeded_clone(model, supplied["seed"]), supplied["n_classes"])

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "gives_probabilities" not in state:  # Pickled by version 0.1.
            self._inspect_model()

    def _inspect_model(self) -> None:
        decides = type(_deciding_part(self.model)).predict_one
        self.gives_probabilities = _gives_probabilities(self.model)
        self._takes_likeliest = getattr(decides, "__module__", "").startswith("river.")
        self._breaks_ties = getattr(decides, "__qualname__", "") != "Classifier.predict_one"
        self._text_keys = any(type(part).__name__ in _NEED_TEXT_KEYS for part in parts(self.model))
        self._counting = counting_model(self.model)
        self._classes, self._zeros = range(len(self.counts)), [0.0] * len(self.counts)

    def _rows(self, X: Array) -> list[dict[Any, float]]:
        refuse_negative(X, self._counting)
        if self._text_keys:
            return [{str(column): value for column, value in enumerate(row)} for row in X.tolist()]
        return [dict(enumerate(row)) for row in X.tolist()]

    def _ask(self, row: Any) -> tuple[Any, Any]:
        if not self.gives_probabilities:
            return self.model.predict_one(row), None
        beliefs = self.model.predict_proba_one(row)
        weights = list(map(beliefs.get, self._classes, self._zeros))
        if self._takes_likeliest:
            if not self._breaks_ties:
                return max(beliefs, key=beliefs.get, default=None), weights
            *_, second, first = sorted(weights)
            if second < first * _TIE:
                return weights.index(first), weights
        return self.model.predict_one(row), weights

    def _teach(self, row: Any, label: int) -> None:
        self.model.learn_one(row, label)


def _is_regressor(cls: type) -> bool:
    return any(ancestor.__name__ == "Regressor" for ancestor in cls.__mro__)


def _check_class(cls: type) -> None:
    if _is_regressor(cls) or not hasattr(cls, "_multiclass") or cls.__module__.startswith("river.multioutput"):
        raise not_a_classifier(cls)
    if cls.__module__.startswith("river.active"):
        raise UserError(
            f"{cls.__name__} chooses its own labels, which here is the labelling's job. "
            "Name the classifier inside it, under a labelling such as active:0.1."
        )


def _is_multiclass(model: Any) -> bool:
    """River's own flag is false for some models that only pass on their members' answers, whatever those are."""
    model = _deciding_part(model)
    if getattr(model, "_multiclass", False):
        return True
    if hasattr(model, "_wrapped_model"):
        return _is_multiclass(model._wrapped_model)
    if type(model).__module__.startswith(("river.model_selection", "river.ensemble.voting")):
        return all(map(_is_multiclass, model.models))
    return False


def _deciding_part(model: Any) -> Any:
    """The model inside any pipelines and samplers, which only pass a question on."""
    module = type(model).__module__
    if module == "river.compose.pipeline" and model.steps:
        return _deciding_part([*model.steps.values()][-1])
    if module.startswith("river.imblearn") and hasattr(model, "classifier"):
        return _deciding_part(model.classifier)
    return model


def _gives_probabilities(model: Any) -> bool:
    method = getattr(type(_deciding_part(model)), "predict_proba_one", None)
    return method is not None and getattr(method, "__qualname__", "") != "Classifier.predict_proba_one"


def _seeded_clone(model: Any, seed: int) -> Any:
    if type(model) in (list, tuple):
        return type(model)(_seeded_clone(item, derive_seed(seed, index)) for index, item in enumerate(model))
    if isinstance(model, type) or not hasattr(model, "_get_params"):
        return copy.deepcopy(model)
    if type(model).__module__ == "river.compose.pipeline":
        return model.clone({name: _seeded_clone(step, derive_seed(seed, name)) for name, step in model.steps.items()})
    named = inspect.signature(type(model)).parameters
    given = {name: getattr(model, name, None) for name in named if named[name].kind != named[name].VAR_POSITIONAL}
    inner = {name: value for name, value in given.items() if hasattr(value, "_get_params") or parts(value)}
    changes = {name: _seeded_clone(value, derive_seed(seed, name)) for name, value in inner.items()}
    return model.clone(changes | ({"seed": seed} if given.get("seed", 0) is None else {}))
