"""What every result shares: it is immutable, prints as a table, and pickles with a version.

A pickle holds the class's public name, the format version, and a dict of built-in values, NumPy
arrays and other results. To change what a class stores, raise FORMAT_VERSION, bring older states up
to date in its `_migrate`, and add samples to tests/stored.
"""

from typing import Any, NoReturn, Self

import numpy as np

from scoresweep._display import Printout

FORMAT_VERSION = 3
_HOLDERS = dict, tuple
_FROZEN = np.ndarray, *_HOLDERS


class Result:
    """Each annotation of a subclass is a field, and the fields are all that is stored."""

    @classmethod
    def _of(cls, **fields: Any) -> Self:
        result = object.__new__(cls)
        result._set(**fields)
        return result

    def _set(self, **fields: Any) -> None:
        for name, value in fields.items():
            self.__dict__[name] = frozen(value) if isinstance(value, _FROZEN) else value

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable")

    @classmethod
    def _kind(cls) -> type["Result"]:
        """The class that declares the fields. A user's subclass is stored as this one."""
        return next(base for base in cls.__mro__ if Result in base.__bases__)

    def __reduce__(self) -> tuple[Any, ...]:
        kind = self._kind()
        state = {name.lstrip("_"): getattr(self, name) for name in kind.__annotations__}
        return object.__new__, (kind,), (FORMAT_VERSION, state)

    def __setstate__(self, stored: tuple[int, dict[str, Any]]) -> None:
        (version, state), kind = stored, self._kind()
        if version > FORMAT_VERSION:
            raise ValueError(
                f"this {kind.__name__} was stored in format {version}, but this scoresweep reads "
                f"only up to format {FORMAT_VERSION}: upgrade scoresweep"
            )
        state = self._migrate(version, state)
        self._set(**{name: state[name.lstrip("_")] for name in kind.__annotations__})

    @staticmethod
    def _migrate(version: int, state: dict[str, Any]) -> dict[str, Any]:
        """The fields of a result that was stored in this format, as the current one has them."""
        return state

    def _printout(self) -> Printout:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._printout().text()

    def _repr_html_(self) -> str:
        return self._printout().html()


def frozen(value: Any) -> Any:
    """Arrays, which must be the result's own, become read-only."""
    if isinstance(value, np.ndarray):
        value.flags.writeable = False
    elif isinstance(value, _HOLDERS):
        for item in value.values() if isinstance(value, dict) else value:
            if type(item) is not float:
                frozen(item)
    return value
