"""Optional libraries, imported when they are first needed."""

import importlib
from typing import Any


def load(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs {module.partition('.')[0]}, from scoresweep's '{extra}' extra. "
            f'In a clone of scoresweep, run: pip install ".[{extra}]"'
        ) from error
