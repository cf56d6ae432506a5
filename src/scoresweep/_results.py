"""What every result shares: it is immutable, prints as a table, and pickles with a version.

A pickle names only `restore`, the class's name, and a dict of built-in values, NumPy arrays and
other results. That name and this module's must never change. To change what a class stores, raise
FORMAT_VERSION, migrate older states in `restore`, and add samples to tests/stored.
"""

import importlib
from typing import Any, ClassVar, NoReturn, Self

import numpy as np

from scoresweep._display import Table

FORMAT_VERSION = 1


class Result:
    """Each annotation of a subclass is a field, and the fields are all that is stored."""

    _kinds: ClassVar[dict[str, type["Result"]]] = {}

    def __init_subclass__(cls) -> None:
        cls._kinds.setdefault(cls.__name__, cls)

    @classmethod
    def _of(cls, **fields: Any) -> Self:
        result = object.__new__(cls)
        result._set(**fields)
        return result

    def _set(self, **fields: Any) -> None:
        for name, value in fields.items():
            self.__dict__[name] = frozen(value)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __reduce__(self) -> tuple[Any, ...]:
        kind = next(cls for cls in type(self).__mro__ if Result in cls.__bases__)
        state = {name.lstrip("_"): self.__dict__[name] for name in kind.__annotations__}
        return restore, (kind.__name__, FORMAT_VERSION, state)

    def _table(self) -> Table:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._table().text()

    def _repr_html_(self) -> str:
        return self._table().html()


def frozen(value: Any) -> Any:
    """Arrays, which must be the result's own, become read-only."""
    if isinstance(value, np.ndarray):
        value.flags.writeable = False
    elif isinstance(value, dict | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            frozen(item)
    return value


def restore(kind: str, version: int, state: dict[str, Any]) -> Result:
    if version > FORMAT_VERSION:
        raise ValueError(
            f"this {kind} was stored in format {version}, but this scoresweep reads only up to "
            f"format {FORMAT_VERSION}: upgrade scoresweep"
        )
    importlib.import_module("scoresweep._features")  # defines every kind of result
    cls = Result._kinds[kind]
    return cls._of(**{name: state[name.lstrip("_")] for name in cls.__annotations__})
