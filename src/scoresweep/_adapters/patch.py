"""Make scikit-learn run our functions. All that we use of its private parts is in `_find_swaps`.

Each of its metrics is a wrapper that checks the parameters and then calls the real function. We
swap the function inside the wrapper. So every reference to a metric follows, whenever it was
imported; none is left behind by an undo; and a saved search names scikit-learn alone.
"""

import functools
import importlib
import inspect
import math
import os
import threading
from collections.abc import Callable
from contextvars import ContextVar
from types import CellType
from typing import Any, NamedTuple, Self

import scoresweep

TESTED_VERSION = "1.9"
_WORKER_HOOK = "_with_config_and_warning_filters"

_lock = threading.Lock()
_active: set["SklearnPatch"] = set()
# scikit-learn's metrics call each other, and a call that went back to them must stay there.
_is_handed_back = ContextVar("is_handed_back", default=False)


class SklearnPatch:
    """scikit-learn is patched for as long as one of these is active."""

    def __init__(self) -> None:
        with _lock:
            for swap in _find_swaps():
                setattr(swap.holder, swap.attribute, swap.ours)
            _active.add(self)

    def undo(self) -> None:
        """Restore scikit-learn, however often it was patched."""
        _end(*_active)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        _end(self)

    def __repr__(self) -> str:
        if not _active:
            return "scikit-learn is not patched"
        names = _shared_names()
        return f"scoresweep serves {len(names)} functions of sklearn.metrics: {', '.join(names)}"


def _end(*patches: SklearnPatch) -> None:
    with _lock:
        _active.difference_update(patches)
        for swap in () if _active else _find_swaps():
            setattr(swap.holder, swap.attribute, swap.theirs)


class _Swap(NamedTuple):
    holder: object
    attribute: str
    theirs: Callable[..., Any]
    ours: Callable[..., Any]


def _shared_names() -> list[str]:
    theirs = importlib.import_module("sklearn.metrics").__all__
    return sorted(set(scoresweep.__all__).intersection(theirs))


@functools.cache
def _find_swaps() -> list[_Swap]:
    """Nothing is changed until all of them are found."""
    sklearn, metrics, parallel = map(
        importlib.import_module, ("sklearn", "sklearn.metrics", "sklearn.utils.parallel")
    )

    def mismatch(cause: str) -> RuntimeError:
        return RuntimeError(
            f"scikit-learn {sklearn.__version__} cannot be patched, and is unchanged: {cause}. The "
            f"patch is made for scikit-learn {TESTED_VERSION}. You can still import the functions "
            "from scoresweep"
        )

    swaps = []
    for name in _shared_names():
        ours, cell = getattr(scoresweep, name), _inner_cell(getattr(metrics, name))
        if cell is None:
            raise mismatch(f"{name} is not wrapped as we expect, or another library replaced it")
        theirs = cell.cell_contents
        if _parameters(theirs) != _parameters(ours):
            raise mismatch(f"the parameters of {name} differ from ours")
        swaps.append(_Swap(cell, "cell_contents", theirs, _serve(ours, theirs, sklearn.get_config)))

    # Parallel passes every task through this function before it sends it to a worker.
    prepare = getattr(parallel, _WORKER_HOOK, None)
    if prepare is None or _WORKER_HOOK not in _names_used(parallel.Parallel.__call__.__code__):
        raise mismatch("it prepares the tasks of n_jobs in another way")

    def prepare_patched(*arguments: Any) -> Callable[..., Any]:
        return functools.partial(_run_task, os.getpid(), prepare(*arguments))

    return [*swaps, _Swap(parallel, _WORKER_HOOK, prepare, prepare_patched)]


def _inner_cell(function: Any) -> CellType | None:
    """Where the wrapper that `validate_params` made keeps the function that it calls."""
    while inspect.isfunction(function) and hasattr(function, "__wrapped__"):
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        if "parameter_constraints" in cells:
            return cells.get("func")
        function = function.__wrapped__
    return None


def _parameters(function: Callable[..., Any]) -> list[tuple[object, ...]]:
    parameters = inspect.signature(function).parameters.values()
    return [(each.name, each.kind, repr(each.default)) for each in parameters]


def _names_used(code: Any) -> set[str]:
    return set(code.co_names).union(*map(_names_used, filter(inspect.iscode, code.co_consts)))


def _serve(
    ours: Callable[..., Any], theirs: Callable[..., Any], get_config: Callable[[], dict[str, Any]]
) -> Callable[..., Any]:
    @functools.wraps(theirs)
    def serve(*args: Any, **kwargs: Any) -> Any:
        if _is_handed_back.get() or get_config()["array_api_dispatch"]:
            return theirs(*args, **kwargs)
        try:
            return ours(*args, **kwargs)
        except (ValueError, TypeError) as error:
            refusal = error
        # The program may expect scikit-learn's own error, or its NaN, as a display of one class
        # does. But a number from input that we refuse may be wrong, so it is never passed on.
        token = _is_handed_back.set(True)
        try:
            result = theirs(*args, **kwargs)
        finally:
            _is_handed_back.reset(token)
        if isinstance(result, float) and math.isnan(result):
            return result
        refusal.add_note(f"scoresweep serves {theirs.__name__} because of patch_sklearn().")
        raise refusal

    vars(serve)["__signature__"] = inspect.signature(theirs)  # which the wrapper reads at each call
    return serve


def _run_task(sender: int, task: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Workers are used again after an undo, so each is patched only for the length of a task."""
    if sender == os.getpid() and _active:
        return task(*args, **kwargs)
    with SklearnPatch():
        return task(*args, **kwargs)
