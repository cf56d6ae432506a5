"""The options that say how to read the input, which every source shares."""

import math
from collections.abc import Collection, Iterable, Mapping
from numbers import Integral
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from scoresweep._data.bfloat16 import rounded_threshold
from scoresweep._data.containers import as_array
from scoresweep._data.labels import plain, positions
from scoresweep._data.options import (
    check_choice,
    check_flag,
    check_label,
    check_real,
    check_threshold,
    check_zero_division,
)
from scoresweep._messages import Message
from scoresweep._types import Array, ArrayLike, Label, ZeroDivision
from scoresweep.exceptions import InputError, OptionError

Task: TypeAlias = Literal["binary", "multiclass", "multilabel"] | None
LOGITS_CURE = Message(". For logits, pass {from_logits=True}")


class Settings(NamedTuple):
    task: Task = None
    class_axis: int | None = None
    from_logits: bool | None = None  # False lets rows that do not add up to 1 be ranked
    threshold: Any = None
    labels: ArrayLike | None = None
    pos_label: Label | None = None
    ignore_label: Label | ArrayLike | None = None
    zero_division: ZeroDivision = "warn"
    # The rows are one batch of several. They may all be ignored or weigh nothing, the columns of
    # a matrix are by default the classes 0 to K - 1, and checks of all the rows must wait.
    in_batches: bool = False
    bfloat16: bool = False  # whether the reader found such scores, and they are not logits

    def check(self) -> None:
        """All that can be checked without the rows, but for the threshold."""
        if self.task is not None:
            check_choice("task", self.task, ("binary", "multiclass", "multilabel", None))
        axis = self.class_axis
        if axis is not None and (isinstance(axis, bool) or not isinstance(axis, Integral)):
            raise OptionError(f"class_axis must be the number of an axis, not {axis!r}")
        if self.from_logits is not None:
            check_flag("from_logits", self.from_logits)
        if self.pos_label is not None:
            check_label("pos_label", self.pos_label)
        for label in () if self.ignore_label is None else self.ignored:
            check_label("ignore_label", label, optional=False)
        check_zero_division(self.zero_division)
        if self.pos_label is not None and self.task in ("multiclass", "multilabel"):
            raise InputError(Message("{pos_label} is for a binary task, but task={!r}", self.task))

    @property
    def ignored(self) -> tuple[Label, ...]:
        """Each label of `ignore_label`."""
        if (given := self.ignore_label) is None:
            return ()
        return tuple(
            map(plain, given if is_listed(given) and isinstance(given, Collection) else [given])
        )

    def is_ignored(self, classes: Array) -> Array:
        return positions(classes, np.fromiter(self.ignored, object)) >= 0

    @property
    def axis(self) -> int:
        return -1 if self.class_axis is None else int(self.class_axis)

    @property
    def is_binary(self) -> bool | None:
        """None if the input decides."""
        return None if self.task is None else self.task == "binary"

    def cut(self) -> Any:
        """The score from which a row is predicted positive, or None without a threshold."""
        if self.threshold is None:
            return None
        if is_listed(self.threshold):
            raise OptionError(
                Message(
                    "threshold must be one real number, unless {task='multilabel'}, which takes "
                    "one per label"
                )
            )
        return self.cut_at(self.threshold)

    def cut_at(self, threshold: Any) -> Any:
        cut = cut_of(threshold, self.from_logits)
        return rounded_threshold(cut) if self.bfloat16 else cut


def is_listed(threshold: Any) -> bool:
    if threshold is None or type(threshold) is float:
        return False
    listed = isinstance(threshold, Iterable) and not isinstance(threshold, (str, bytes, Mapping))
    return listed and getattr(threshold, "ndim", 1) > 0


def listed_thresholds(threshold: Any) -> list[Any]:
    """Python's numbers stay Python's and NumPy's stay NumPy's, since they compare differently."""
    return list(
        threshold if isinstance(threshold, (list, tuple)) else as_array("threshold", threshold)
    )


def cut_of(threshold: Any, from_logits: bool | None) -> Any:
    """A probability becomes a float64 logit, so that the scores themselves need no sigmoid."""
    check_threshold(threshold)
    if not from_logits:
        return threshold
    share = check_real("threshold, a probability with from_logits,", threshold, 0, 1)
    if share in (0, 1):
        return np.float64(math.copysign(math.inf, share - 0.5))
    return np.float64(math.log(share / (1 - share)))
