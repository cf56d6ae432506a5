"""Give what users import its public path, which help, signatures and pickles then show."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T", bound=Callable[..., object])


def public(value: T) -> T:
    value.__module__ = "scoresweep"
    return value
