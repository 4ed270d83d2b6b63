"""CapyMOA's classifiers and semi-supervised learners, which run in Java."""

import io
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Self

import numpy as np
from capymoa.base import Classifier, ClassifierSSL
from capymoa.classifier import SAMkNN
from capymoa.core import Instance, LabeledInstance
from capymoa.core.io import load_model, save_model
from capymoa.stream import Schema
from jpype import JClass, JException

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import Declined, UserError
from driftstudy.methods.adapters.base import RowAdapter, build, not_a_classifier
from driftstudy.methods.learner import NO_LEVEL, level_codes, one_of


class MoaAdapter(RowAdapter):
    """Each one-hot coded category goes to MOA as one nominal column, unless `nominal` is false."""

    options = ("nominal",)
    gives_probabilities = True

    def __init__(self, model: Any, schema: Any, columns: list[tuple[int, int]], nominal: list[int]) -> None:
        """`columns` holds the start and stop, among the stream's columns, of each of the schema's."""
        self.model, self._schema, self.counts = model, schema, np.zeros(schema.get_num_classes(), dtype=np.int64)
        self._columns, self._nominal = columns, nominal
        self.learns_unlabelled = isinstance(model, ClassifierSSL)
        self._takes_likeliest = type(model).predict is Classifier.predict

    @classmethod
    def of_class(cls, model_class: Any, params: dict[str, Any], supplied: Mapping[str, Any]) -> "MoaAdapter":
        if not issubclass(model_class, Classifier):
            raise not_a_classifier(model_class)
        blocks = dict(supplied["categories"]) if one_of("nominal", params.pop("nominal", True), True, False) else {}
        inside = {column for start, stop in blocks.items() for column in range(start + 1, stop)}
        columns = [
            (start, blocks.get(start, start + 1)) for start in range(supplied["n_features"]) if start not in inside
        ]
        levels = {f"x{start}": stop - start for start, stop in blocks.items()} | {"class": supplied["n_classes"]}
        schema = Schema.from_custom(
            [*(f"x{start}" for start, _ in columns), "class"],
            "class",
            {name: [str(level) for level in range(count)] for name, count in levels.items()},
        )
        model = build(model_class, params, supplied["seed"] % 2**31, cls.options, schema=schema)  # A Java int.
        adapter = _SamKnnAdapter if isinstance(model, SAMkNN) else MoaAdapter
        return adapter(model, schema, columns, [index for index, (start, _) in enumerate(columns) if start in blocks])

    @classmethod
    def of_object(cls, model: Any, options: dict[str, Any], supplied: Mapping[str, Any]) -> Self:
        raise UserError(
            f"A CapyMOA object is tied to one stream's schema. Give the class {type(model).__name__} and its params."
        )

    @property
    def caveat(self) -> str:
        if type(self.model).__name__ == "SLEADE":
            return "MOA draws its first ensemble alike under every seed, so its replicates vary less than they should"
        return ""

    def __getstate__(self) -> bytes:
        """Java's objects need JPype's own pickler."""
        buffer = io.BytesIO()
        try:
            save_model(vars(self), buffer)
        except JException as error:
            raise UserError(
                f"MOA cannot save or copy its {type(self.model).__name__}, so that method serves in studies only. "
                "For a saved model, choose another, such as AdaptiveRandomForestClassifier."
            ) from error
        return buffer.getvalue()

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(load_model(io.BytesIO(state)))

    def _rows(self, X: Array) -> Sequence[Array]:
        rows = X[:, [start for start, _ in self._columns]].astype(np.float64, order="C")
        codes = level_codes(X, [self._columns[index] for index in self._nominal])
        rows[:, self._nominal] = np.where(codes == NO_LEVEL, np.nan, codes)  # To MOA, NaN is a gap.
        return list(rows)

    def _ask(self, row: Array) -> tuple[Any, Any]:
        instance = Instance.from_array(self._schema, row)
        weights = self.model.predict_proba(instance)
        if weights is not None:
            weights = np.ravel(weights)  # Its OSNN gives a matrix of one row.
            if len(weights) != len(self.counts):
                name = type(self.model).__name__
                raise Declined(f"CapyMOA's {name} answers for {len(weights)} classes, not {len(self.counts)}")
        if not self._takes_likeliest:
            return self.model.predict(instance), weights
        return None if weights is None else weights.argmax(), weights

    def _teach(self, row: Array, label: int) -> None:
        if label == UNLABELLED:
            self.model.train_on_unlabeled(Instance.from_array(self._schema, row))
        else:
            self.model.train(LabeledInstance.from_array(self._schema, row, label))


class _SamKnnAdapter(MoaAdapter):
    """MOA's SAM-kNN scores its memories while it predicts, by reading the row's label, which is hidden here.

    So that score is taken back, and made when the label comes. With every label, this equals MOA's own evaluation.
    """

    def _ask(self, row: Array) -> tuple[Any, Any]:
        histories = [field.get(self.model.moa_learner) for field in _history_fields()]
        length = histories[0].size()
        answer = super()._ask(row)
        for history in histories:
            history.subList(length, history.size()).clear()
        return answer

    def _teach(self, row: Array, label: int) -> None:
        instance = LabeledInstance.from_array(self._schema, row, label)
        self.model.predict_proba(instance)
        self.model.train(instance)


@cache
def _history_fields() -> list[Any]:
    learner = JClass("moa.classifiers.lazy.SAMkNN").class_
    fields = [learner.getDeclaredField(f"{memory}History") for memory in ("stm", "ltm", "cm")]
    for field in fields:
        field.setAccessible(True)
    return fields
