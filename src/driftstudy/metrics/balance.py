"""Whether a stream has a rare class, which accuracy would overlook, and which metric then leads."""

from collections.abc import Iterable, Sequence

IMBALANCE = 3  # Of two classes, one with a quarter of the rows is rare.


def is_imbalanced(class_counts: Iterable[float]) -> bool:
    """Whether the commonest class has at least three times the rows of the rarest that occurs.

    >>> is_imbalanced([75, 25]), is_imbalanced([70, 30]), is_imbalanced([10] * 10)
    (True, False, False)
    """
    present = [count for count in class_counts if count > 0]
    return bool(present and max(present) >= IMBALANCE * min(present))


def rare_class(class_counts: Sequence[float]) -> int | None:
    """The code of the rare one of two classes, if there is one. It is the positive class unless a study names another.

    >>> rare_class([5, 95]), rare_class([95, 0]), rare_class([50, 50])
    (0, 1, None)
    """
    if len(class_counts) != 2 or max(class_counts) == 0 or max(class_counts) < IMBALANCE * min(class_counts):
        return None
    return int(class_counts[1] < class_counts[0])


def leading_metric(streams: Iterable[tuple[Sequence[float], int]], probabilities: bool, costs: bool = False) -> str:
    """The metric to judge by where a study names none.

    Args:
        streams: Each stream's rows of each class, and its positive class.
        probabilities: Whether every method but the floors gives them.
        costs: Whether every stream says what its errors cost.

    >>> leading_metric([([98, 2], 1)], probabilities=True), leading_metric([([60, 40], 1)], probabilities=True)
    ('average_precision', 'accuracy')
    """
    if costs:
        return "cost"
    imbalanced = [(counts, positive) for counts, positive in streams if is_imbalanced(counts)]
    if not imbalanced:
        return "accuracy"
    if probabilities and all(rare_class(counts) == positive for counts, positive in imbalanced):
        return "average_precision"
    return "balanced_accuracy"


def common_positive_warning(name: str, classes: Sequence[str], counts: Sequence[int], positive: int) -> str | None:
    if rare_class(counts) != 1 - positive:
        return None
    return (
        f"The positive class of {name!r} is {classes[positive]!r}, the common one, with "
        f"{counts[positive] / sum(counts):.1%} of the rows. Its F-score, precision, recall and average precision are "
        f"high even for a method that never finds {classes[1 - positive]!r}."
    )
