"""Classes that have an order, such as the steps of a rating."""

from typing import NamedTuple

import numpy as np

from scoresweep._data.labels import describe, kind_of, positions
from scoresweep._messages import Message
from scoresweep._types import Array
from scoresweep.exceptions import InputError


class Ranks(NamedTuple):
    """The place of each row's true and predicted class, in an order of `size` classes."""

    actual: Array
    called: Array
    size: int


def ranks_of(classes: Array, order: Array | None) -> tuple[Array, int]:
    """The place of each of the sorted classes, and how many places there are."""
    if order is None:
        if len(classes) > 2 and kind_of(classes) != "numbers":
            raise InputError(
                Message(
                    "kappa_quadratic needs the order of the classes {}: list them in {labels}, "
                    "from the lowest to the highest",
                    describe(classes),
                )
            )
        return np.arange(len(classes)), len(classes)
    if ((ranks := positions(classes, order)) < 0).any():
        raise InputError(
            Message(
                "kappa_quadratic needs the order of all the classes, but {} has no place among "
                "{}: list them all in {labels}",
                describe(classes[ranks < 0]),
                describe(order),
            )
        )
    return ranks, len(order)
