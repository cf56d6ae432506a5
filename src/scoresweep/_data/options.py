"""Checks for arguments that are not arrays."""

import math
import re
from collections.abc import Collection
from numbers import Integral, Number, Real
from typing import Any

import numpy as np

from scoresweep._messages import Keyword, Message
from scoresweep.exceptions import OptionError


def check_choice(name: str, value: object, choices: Collection[str | None]) -> None:
    if not (value is None or isinstance(value, str)) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise OptionError(Message("{} must be one of {}, not {!r}", Keyword(name), listed, value))


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, (bool, np.bool_)):
        raise OptionError(Message("{} must be True or False, not {!r}", Keyword(name), value))


def check_count(name: str, value: Any, least: int, most: float = math.inf) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        limit = f" and at most {most:,}" if most < math.inf else ""
        raise OptionError(
            Message(
                "{} must be an integer of at least {}{}, not {!r}",
                Keyword(name),
                least,
                limit,
                value,
            )
        )
    return int(value)


def check_real(
    name: str, value: Any, low: float, high: float, brackets: str = "[]", *, nan: bool = False
) -> float:
    """A number between `low` and `high`; `brackets` such as "(]" say which ends are allowed."""
    if isinstance(value, (float, int, Real)):
        number = float(value)
        on_end = (number == low and brackets[0] == "[") or (number == high and brackets[1] == "]")
        if low < number < high or on_end or (nan and math.isnan(number)):
            return number
    interval = f"{brackets[0]}{low:g}, {high:g}{brackets[1]}" + (" or NaN" if nan else "")
    raise OptionError(
        Message("{} must be a number in {}, not {!r}", Keyword(name), interval, value)
    )


_LABEL_TYPES = (int, str, bytes, np.bool_, Real)


def read_size(name: str, value: object) -> int:
    """Bytes, from a number or from text such as "256MB" or "1.5 GiB"."""
    match = re.fullmatch(r"\s*(\d+\.?\d*)\s*(?:([kmgt])(i?))?b?\s*", str(value).lower())
    if not match or isinstance(value, bool):
        raise OptionError(
            Message("{} must be a size such as '256MB' or '2GiB', not {!r}", Keyword(name), value)
        )
    unit = (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " ")
    return int(float(match[1]) * unit)


def check_label(name: str, value: object, *, optional: bool = True) -> None:
    if not ((optional and value is None) or isinstance(value, _LABEL_TYPES)):
        raise OptionError(
            Message(
                "{} must be one label (a number, string or bytes), not {!r}", Keyword(name), value
            )
        )


def check_threshold(value: Any, name: str = "threshold") -> None:
    if not isinstance(value, (Number, np.bool_)) or isinstance(value, complex) or value != value:
        raise OptionError(Message("{} must be a real number, not {!r}", Keyword(name), value))


def check_zero_division(value: Any) -> None:
    if isinstance(value, str):
        if value == "warn":
            return
    elif isinstance(value, Real) and (value in (0, 1) or math.isnan(value)):
        return
    raise OptionError(f"zero_division must be 'warn', 0, 1 or NaN, not {value!r}")
