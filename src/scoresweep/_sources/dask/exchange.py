"""Send pieces of blocks to numbered targets: from task to task, or through Dask's shuffle."""

import math
import pickle
from typing import Any

import numpy as np

from scoresweep._extras import load
from scoresweep._sources.dask.graph import Graph, Key, dask

Pieces = dict[int, Any]  # of one sender, by target
# Without a shuffle, which spills to disk, all the pieces wait in memory and each is a task.
MOST_HELD_BYTES, MOST_HELD_PIECES = 1 << 28, 1024
MOST_DIRECT_TARGETS = 64


def exchange(graph: Graph, senders: list[Key], targets: int, nbytes: float) -> list[Key]:
    """The list of each target's pieces, in the order of their senders. `nbytes` is of them all."""
    if targets == 1 or (nbytes <= MOST_HELD_BYTES and len(senders) * targets <= MOST_HELD_PIECES):
        return [
            graph.add(_collect, *(graph.add(_pick, sender, target=target) for sender in senders))
            for target in range(targets)
        ]
    # The local shuffle writes a piece for each sender and target, which is quadratic. So a piece
    # first goes to one of a group of neighbouring targets, which passes it on within that group.
    is_local = dask.utils.get_default_shuffle_method() == "disk"
    group = math.isqrt(targets) if is_local and targets > MOST_DIRECT_TARGETS else 0
    route = {"targets": targets, "group": group, "senders": len(senders)}
    frames = [graph.add(_send, key, sender=sender, **route) for sender, key in enumerate(senders)]
    meta = _send({}, sender=0, **route)
    for column in ["relay"] * bool(group) + ["target"]:
        divisions = (None,) * (len(frames) + 1)
        frame = load("dask.dataframe", "dask").from_graph({}, meta, divisions, frames, "send")
        frames = graph.adopt(frame.set_index(column, divisions=list(range(targets + 1))))
        meta = meta.set_index(column)
    return [graph.add(_receive, frame) for frame in frames]


def _pick(pieces: Pieces, target: int) -> Any:
    return pieces.get(target)


def _collect(*pieces: Any) -> list[Any]:
    return [piece for piece in pieces if piece is not None]


def _send(pieces: Pieces, sender: int, senders: int, targets: int, group: int) -> Any:
    target = np.array(list(pieces), np.int64)
    pickles = np.fromiter((pickle.dumps(piece, 5) for piece in pieces.values()), object)
    columns = {"target": target, "sender": np.full(len(target), sender), "piece": pickles}
    if group:
        # Dask first joins neighbouring senders until there are as many as targets.
        member = sender * min(targets, senders) // senders % group
        columns["relay"] = np.minimum(target - target % group + member, targets - 1)
    return load("pandas", "dask").DataFrame(columns, copy=False)


def _receive(frame: Any) -> list[Any]:
    return list(map(pickle.loads, frame.sort_values("sender")["piece"]))
