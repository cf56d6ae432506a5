"""Sums of results that are merged when they are first read.

To merge at every ``+`` would copy the whole running total each time, which is quadratic. So a sum
keeps a few addends apart, each over twice the size of the next, and merges only those of like
size. Each entry is then copied a logarithmic number of times.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, Generic, Protocol, Self, TypeVar

from scoresweep._results.result import frozen


class Mergeable(Protocol):
    @property
    def size(self) -> int: ...
    def merge(self, other: Self) -> Self: ...


Part = TypeVar("Part", bound=Mergeable)
Value = TypeVar("Value")


@dataclass(frozen=True)
class Addends(Generic[Part]):
    """Summaries by falling size, and the weight of all their rows."""

    parts: tuple[Part, ...]
    total: float

    def plus(self, other: "Addends[Part]") -> "Addends[Part]":
        """The caller has checked that the parts can be merged, so no later read can fail."""
        parts: list[Part] = []
        for part in sorted(self.parts + other.parts, key=lambda part: -part.size):
            while parts and parts[-1].size <= 2 * part.size:
                part = parts.pop().merge(part)
            parts.append(part)
        return Addends(tuple(parts), self.total + other.total)

    def merged(self) -> Part:
        return reduce(lambda smaller, larger: larger.merge(smaller), reversed(self.parts))


class OnFirstRead(Generic[Value]):
    """A result's attribute that is worked out if it was not set.

    It takes no lock, which a fork could leave held. Threads that race get the same object.
    """

    def __init__(self, work_out: Callable[[Any], Value]) -> None:
        self._work_out = work_out

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, result: object, owner: type | None = None) -> Value:
        if result is None:
            return self  # type: ignore[return-value]
        value: Value = vars(result).setdefault(self._name, frozen(self._work_out(result)))
        return value
