"""What each row adds to a sum."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

import numpy as np

from scoresweep._types import Array


class Binned(NamedTuple):
    """`bins` terms in one: a row's term is its value for its own bin, and 0 for the others."""

    places: Array
    values: Array
    bins: int


Term: TypeAlias = Array | Binned


def values_of(term: Term) -> Array:
    return term.values if isinstance(term, Binned) else term


def rearrange(function: Callable[..., Array], *terms: Term) -> Term:
    """Apply a function that only moves items about, or adds zeros, to terms of one kind."""
    binned = [term for term in terms if isinstance(term, Binned)]
    if not binned:
        return function(*terms)
    places, values, bins = zip(*binned, strict=True)
    return Binned(function(*places), function(*values), bins[0])


def spread_terms(terms: Iterable[Term]) -> list[Array]:
    """With a plain term for each bin."""
    plain = []
    for term in terms:
        if isinstance(term, Binned):
            plain += [np.where(term.places == place, term.values, 0) for place in range(term.bins)]
        else:
            plain.append(term)
    return plain
