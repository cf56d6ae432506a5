"""Open pickles of format 1, which name `restore` here. Neither name may ever change."""

from typing import Any

from scoresweep import _features


def restore(kind: str, version: int, state: dict[str, Any]) -> object:
    result = object.__new__(getattr(_features, kind))
    result.__setstate__((version, state))
    return result
