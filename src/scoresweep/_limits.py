"""Sizes beyond which an ordinary mistake would take the machine. docs/limits.md lists them."""

from scoresweep._messages import Message
from scoresweep.exceptions import InputError

DENSE_LABELS = 25_000
GROUPS_TIMES_LABELS = 1_000_000_000
RESAMPLES = 10_000_000
BINS = 10_000
QUANTILES = 1_000_000
LEAST_MEMORY = 100_000  # bytes, below which the rows would be sorted a handful at a time

_IDS = "Were ids or scores passed as labels?"


def check_dense_labels(labels: int, advice: str) -> None:
    if labels > DENSE_LABELS:
        raise ValueError(
            f"there are {labels:,} labels, but a table with a cell for each pair of them takes at "
            f"most {DENSE_LABELS:,}. {_IDS} {advice}"
        )


def check_groups_times_labels(groups: int, labels: int) -> None:
    if groups * labels > GROUPS_TIMES_LABELS:
        raise ValueError(
            f"{groups:,} groups times {labels:,} labels is more than the {GROUPS_TIMES_LABELS:,} "
            f"counts that one call takes. {_IDS} If not, score some of the groups at a time"
        )


def check_memory_limit(size: int) -> None:
    if size < LEAST_MEMORY:
        raise InputError(
            Message(
                "{memory_limit} is {:,} bytes, but it takes at least 100kB to work. A bare number "
                "counts bytes, so give a unit, as in '512MB' or '2GiB'",
                size,
            )
        )
