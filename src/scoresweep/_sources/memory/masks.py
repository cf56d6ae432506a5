"""Truth of several columns, with no task given, is a mask. Say so where that may be a mistake."""

from enum import IntEnum

import numpy as np

from scoresweep._catalogue.plan import Plan
from scoresweep._data.binary import has_default_positive
from scoresweep._data.containers import is_frame
from scoresweep._data.settings import Task
from scoresweep._types import Array, ArrayLike
from scoresweep._warnings import warn

_CURE = (
    "is scored element by element, as a mask is. If its columns are labels, pass "
    "task='multilabel'. If it is a mask, pass task='binary'."
)


class Mask(IntEnum):
    """How much the truth looks like an indicator matrix."""

    NONE = 0
    PLAIN = 1
    MATRIX = 2
    INDICATORS = 3

    @classmethod
    def of(cls, y_true: ArrayLike, values: Array, task: Task) -> "Mask":
        if values.shape[1:] in ((), (1,)):
            return cls.NONE
        if task == "binary" or values.ndim > 2:
            return cls.PLAIN
        if min(values.shape) >= 2 and ((is_frame(y_true) and not task) or _is_one_hot(values)):
            return cls.INDICATORS
        return cls.PLAIN if task else cls.MATRIX

    def join(self, other: "Mask") -> "Mask":
        """One small batch may look one-hot by chance, so the likeness must hold for all."""
        return min(self, other) if self and other else max(self, other)

    def warn_if_indicators(self) -> None:
        if self is Mask.INDICATORS:
            warn(
                f"y_true looks one-hot or multilabel, but {_CURE} If it is one-hot, pass "
                "its argmax."
            )

    def warn_if_averaged(self, plan: Plan, labels: Array) -> None:
        averaged = [metric.name for metric in plan.of_counts if metric.averaging]
        if averaged:
            self.warn_if_two_classes(f"{averaged[0]} averages over", labels)

    def warn_if_two_classes(self, action: str, labels: Array) -> None:
        if self is Mask.MATRIX and has_default_positive(labels.tolist()):
            warn(f"{action} the classes 0 and 1 here, since y_true {_CURE}")


def _is_one_hot(values: Array) -> bool:
    return all((np.count_nonzero(rows, axis=1) == 1).all() for rows in (values[:2], values))
