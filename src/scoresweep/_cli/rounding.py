"""Scores that are written with more digits than float64 holds must not round into ties."""

import itertools
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from scoresweep._cli.arrays import lengths
from scoresweep._cli.messages import Refusal, Reread, shown
from scoresweep._cli.workspace import Workspace
from scoresweep._types import Array

_SAFE_DIGITS, _SAMPLE, _TINY = 15, 32, 1e-307
_TIES = """SELECT * FROM (SELECT DISTINCT * FROM scores)
    QUALIFY count(*) OVER (PARTITION BY model, value) > 1 ORDER BY ALL"""


class RoundingCheck:
    """Most text was printed from floats, and loses nothing. A sample of each block tells.

    Once a cell has lost digits, all the scores are read again into DuckDB, which finds the ties.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._connection: Any = None

    def see(self, model: str, text: Any, values: Array) -> None:
        if self._connection is not None:
            columns = {"model": pa.repeat(model, len(text)), "value": values, "text": text}
            self._connection.from_arrow(pa.table(columns).drop_null()).insert_into("scores")
        elif any(_is_rounded(text[int(i)].as_py()) for i in _suspects(text, values)):
            self._connection = self._workspace.enter_context(self._workspace.connect(spills=True))
            self._connection.execute("CREATE TABLE scores (model TEXT, value DOUBLE, text TEXT)")
            raise Reread

    def refuse_ties(self) -> None:
        if self._connection is None:
            return
        rows = iter(self._connection.execute(_TIES).fetchone, None)
        for (model, _), tie in itertools.groupby(rows, lambda row: row[:2]):
            cells = list({Decimal(text): text for *_, text in tie}.values())
            if len(cells) > 1 and any(map(_is_rounded, cells)):
                raise Refusal(
                    f"{shown(model)} has the scores {shown(cells[0])} and {shown(cells[1])}, which "
                    "float64 cannot tell apart: round the scores, or write their ranks or logits"
                )


def _suspects(text: Any, values: Array) -> Array:
    """The longest cells of the block, and the longest of those at the ends of float64's range."""
    sizes = lengths(text)
    longest = np.flatnonzero(sizes == max(sizes.max(initial=0), _SAFE_DIGITS + 1))[:_SAMPLE]
    if values.min(initial=1) >= _TINY and values.max(initial=1) < np.inf:
        return longest
    extreme = np.flatnonzero((np.abs(values) < _TINY) | np.isinf(values))
    return np.append(longest, extreme[np.argsort(-sizes[extreme], kind="stable")[:_SAMPLE]])


def _is_rounded(cell: str | None) -> bool:
    """Whether the nearest float, printed to as many digits, is another number."""
    if cell is None or not (exact := Decimal(cell)).is_finite():
        return False
    digits = len("".join(map(str, exact.as_tuple().digits)).rstrip("0")) or 1
    return Decimal(f"{float(cell):.{digits - 1}e}") != exact
