"""Find the shuffles in a task graph by their shape, since what Dask calls them is its own affair.

A shuffle, which lies behind `set_index`, `sort_values`, `merge` and `groupby`, delivers rows in no
fixed order. Two inputs therefore agree only if the very same tasks shuffled both. A *partition* is
a task whose key is a name and then its place, as the protocol of Dask's collections has it.
"""

from collections import Counter
from typing import Any

from scoresweep._sources.dask.graph import dask


def find_shuffles(collection: Any, may_permute: bool) -> frozenset[str]:
    """The names of the tasks that receive shuffled rows. A persisted shuffle has no tasks left.

    With `may_permute`, the collection may reorder its rows in a fixed way, as `array[order]` does.
    """
    graph = dict(collection.__dask_graph__())
    needs = {key: dask.core.get_dependencies(graph, key) for key in graph}
    partitions = list(filter(_is_partition, needs))
    # Rows that go by disk or network leave the graph, and their receivers wait at a barrier.
    barriers = {
        key
        for key, senders in needs.items()
        if not _is_partition(key) and sum(map(_is_partition, senders)) > 1
    }
    found = {
        key[0]
        for key in partitions
        if len(key) == 2 and needs[key] & barriers and not any(map(_is_partition, needs[key]))
    }
    if may_permute:
        return frozenset(found)
    # Rows that go by tasks reach several receivers, which each take a piece of the same senders.
    receivers = Counter(
        (key[0], frozenset().union(*(needs[piece] for piece in needs[key])))
        for key in partitions
        if len(key) == 2 and all(len(needs[piece]) == 1 for piece in needs[key])
    )
    for (name, senders), count in receivers.items():
        if count > 1 and sum(map(_is_partition, senders)) > 1:
            found.add(name)
    return frozenset(found)


def _is_partition(key: Any) -> bool:
    return isinstance(key, tuple) and len(key) > 1
