"""Send records to numbered targets through Dask's shuffle, which spills them to disk."""

import math
from typing import Any

import numpy as np

from scoresweep._extras import load
from scoresweep._sources.dask.graph import Graph, Key, dask
from scoresweep._types import Array

Records = dict[str, Array]  # columns of one length; "target" says where each record goes
MOST_DIRECT_TARGETS = 64


def exchange(
    graph: Graph, parts: list[Key], dtypes: dict[str, Any], targets: int, ordered: bool
) -> list[Key]:
    """The records of each target. They come in the order of `parts` if `ordered`."""
    if targets == 1:
        return [graph.add(concatenate, *parts)]
    # The local shuffle writes a piece for each sender and target, which is quadratic. So a record
    # first goes to one of a group of neighbouring targets, which passes it on within that group.
    is_local = dask.utils.get_default_shuffle_method() == "disk"
    group = math.isqrt(targets) if is_local and targets > MOST_DIRECT_TARGETS else 0
    route = {"targets": targets, "group": group, "senders": len(parts), "ordered": ordered}
    frames = [graph.add(_send, part, sender=sender, **route) for sender, part in enumerate(parts)]
    empty = {name: np.empty(0, dtype) for name, dtype in dtypes.items()}
    meta = _send(empty, sender=0, **route)  # type: ignore[arg-type]
    for column in ["relay"] * bool(group) + ["target"]:
        divisions = (None,) * (len(frames) + 1)
        frame = load("dask.dataframe", "dask").from_graph({}, meta, divisions, frames, "send")
        frames = graph.adopt(frame.set_index(column, divisions=list(range(targets + 1))))
        meta = meta.set_index(column)
    return [graph.add(_receive, frame) for frame in frames]


def concatenate(*parts: Records) -> Records:
    if len(parts) == 1:
        return parts[0]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _send(
    records: Records, sender: int, senders: int, targets: int, group: int, ordered: bool
) -> Any:
    columns, target = dict(records), records["target"]
    if group:
        # Dask first joins neighbouring senders until there are as many as targets.
        member = sender * min(targets, senders) // senders % group
        columns["relay"] = np.minimum(target - target % group + member, targets - 1)
    if ordered:
        columns["order"] = (sender << 40) + np.arange(len(target))
    return load("pandas", "dask").DataFrame(columns, copy=False)


def _receive(frame: Any) -> Records:
    records = {name: frame[name].to_numpy() for name in frame.columns}
    if "order" not in records:
        return records
    order = np.argsort(records.pop("order"), kind="stable")  # which finds the sorted runs
    return {name: column[order] for name, column in records.items()}
