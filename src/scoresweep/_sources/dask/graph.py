"""Task graphs, written out key by key.

Each call of `dask.delayed` copies the layers of its arguments' graphs, which is quadratic in the
partitions, and searches the arguments for more tasks.
"""

import functools
import uuid
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from scoresweep._extras import load
from scoresweep._threads import threads

Key: TypeAlias = tuple[str, int]
FAN_IN = 8
_LARGE_GRAPH = "distributed.admin.large-graph-warning-threshold"

dask = load("dask", "dask")


class Graph:
    """Tasks that build on those of some Dask collections."""

    def __init__(self, collections: Sequence[Any]) -> None:
        self._collections, self._token = collections, uuid.uuid4().hex
        self._tasks: dict[Any, Any] = {}
        self._waiting: list[Key] = []

    def add(self, function: Callable[..., Any], /, *needs: Any, **constants: Any) -> Key:
        """A task that calls `function` on the results of the keys it `needs`, and on constants."""
        key = f"{function.__name__.strip('_')}-{self._token}", len(self._tasks)
        self._tasks[key] = (functools.partial(_run, function, constants), *needs)
        return key

    def share(self, value: Any) -> Key:
        """A constant that many tasks need, so that it is sent only once."""
        return self.add(_constant, value=value)

    def join(self, join: Callable[[Any, Any], Any], keys: Sequence[Key]) -> Key:
        """Join results a few at a time, always in the order of their keys."""
        while len(keys) > 1:
            starts = range(0, len(keys), FAN_IN)
            keys = [self.add(_join, *keys[start : start + FAN_IN], join=join) for start in starts]
        return keys[0]

    def run_with_next(self, key: Key) -> None:
        """A check that is run by the next `compute`, and so costs no pass of its own."""
        self._waiting = [key]

    def adopt(self, frame: Any) -> list[Key]:
        """Take in the tasks of a Dask frame that was made from this graph's keys."""
        lowered = frame.optimize()
        self._tasks.update(lowered.__dask_graph__())
        return list(lowered.__dask_keys__())

    def compute(self, keys: Iterable[Key], quietly: bool = False) -> list[Any]:
        """Run, on the current scheduler, only the tasks that these need.

        `quietly` is for later passes. Their shared constants make the graph large, and the first
        pass has warned of the caller's own part.
        """
        checks, self._waiting = self._waiting, []
        last = self.add(_gather, *checks, *keys)
        layered = load("dask.highlevelgraph", "dask").HighLevelGraph
        graph = layered.from_collections(last[0], dict(self._tasks), self._collections)
        with dask.config.set({_LARGE_GRAPH: "1TB"} if quietly else {}):
            results = load("dask.delayed", "dask").Delayed(last, graph, layer=last[0]).compute()
        return list(results[len(checks) :])


def _run(function: Callable[..., Any], constants: dict[str, Any], *needed: Any) -> Any:
    with threads(1):  # Dask fills the cores
        return function(*needed, **constants)


def _constant(value: Any) -> Any:
    return value


def _join(*parts: Any, join: Callable[[Any, Any], Any]) -> Any:
    return functools.reduce(join, parts)


def _gather(*results: Any) -> tuple[Any, ...]:
    return results
