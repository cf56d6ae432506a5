"""Binary metrics over more rows than memory holds."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NoReturn, Self
from weakref import WeakSet

from scoresweep._engines.streamed.buffer import Buffer
from scoresweep._engines.streamed.extents import Seen
from scoresweep._engines.streamed.ranges import RangeSums, make_request, plan_ahead
from scoresweep._engines.streamed.store import Budget, Store
from scoresweep._inputs.binary import BinaryRows, read_batch
from scoresweep._inputs.options import read_size
from scoresweep._inputs.settings import Settings, Task
from scoresweep._objects.report import Report
from scoresweep._problems.masks import Mask
from scoresweep._public import public
from scoresweep._reduce.ordering import sweep_tally
from scoresweep._summaries.tally import Tally
from scoresweep._types import ArrayLike, Label, ZeroDivision


@public
class Accumulator:
    """Collect batches of binary predictions, and score them exactly in bounded memory.

    Rows with equal scores are folded together. What still does not fit goes to temporary files,
    which are removed by `close`, at the end of a ``with`` block, and at exit.

    Parameters
    ----------
    memory_limit : int or str, default "1GB"
        Bytes, or text such as "256MB" or "2GiB". It does not cover the batches themselves.
    spill_dir : path, optional
        Where the temporary files go. By default, the system's folder for them.
    pos_label : label, optional
        The positive class. By default 1 or True, if the labels lie within {0, 1} or {-1, 1}.
    ignore_label : label, optional
        Rows with this truth, such as 255 or -100, are left out.
    task : {"binary"}, optional
        Says that truth of several columns is a mask, to be scored element by element.
    from_logits : bool, default False
        Whether the scores are logits. The losses then take their sigmoid, and a threshold is a
        probability.
    zero_division : "warn", 0, 1 or NaN
        What one label's 0 / 0 counts as within an average. NaN leaves that label out. "warn" gives
        a warning, and counts a ratio as 0, while an undefined area makes the average NaN.

    Examples
    --------
    >>> with ss.Accumulator(memory_limit="64MB") as acc:
    ...     acc.update([0, 1], [0.2, 0.3])
    ...     acc.update([0, 1], [0.6, 0.9])
    ...     acc.evaluate()["roc_auc"]
    0.75
    """

    def __init__(
        self,
        memory_limit: int | str = "1GB",
        spill_dir: str | os.PathLike[str] | None = None,
        pos_label: Label | None = None,
        ignore_label: Label | None = None,
        *,
        task: Task = None,
        from_logits: bool = False,
        zero_division: ZeroDivision = "warn",
    ) -> None:
        self._settings = Settings(
            task,
            from_logits=from_logits,
            pos_label=pos_label,
            ignore_label=ignore_label,
            zero_division=zero_division,
        )
        self._settings.require_binary("Accumulator")
        limit = read_size("memory_limit", memory_limit)
        if limit <= 0:
            raise ValueError(f"memory_limit must be more than 0 bytes, not {memory_limit!r}")
        if spill_dir is not None and not os.path.isdir(spill_dir):
            raise NotADirectoryError(f"spill_dir is not a folder: {os.fspath(spill_dir)!r}")
        folder = None if spill_dir is None else os.path.abspath(spill_dir)
        self._store = Store(Budget.of(limit, folder), WeakSet())
        self._seen: Seen | None = None
        self._buffer: Buffer | None = None
        self._closed = False
        self._lock = threading.Lock()

    def update(
        self, y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> None:
        """Add a copy of a batch. If this raises, none of the batch is added and nothing is lost.

        Parameters
        ----------
        y_true : array-like of any shape
            The true labels. Each element counts as a row.
        y_score : array-like, shaped like `y_true`
            Real numbers, higher meaning more likely positive. Only their order matters.
        sample_weight : array-like shaped like `y_true`, optional
            How much each row counts; 0 or more.
        """
        settings = self._settings
        rows, sides, codes = read_batch(
            y_true, y_score, settings.pos_label, sample_weight, settings.ignore_label
        )
        with self._lock:
            self._check_open()
            if self._seen:
                self._seen.sides.join(sides)  # raises for a third class, before any row is added
            if self._buffer and self._buffer.takes(rows):
                self._buffer.append(rows)
            elif len(rows.scores.values):
                with self._disk():
                    self._add(rows)
            seen = Seen.of(rows, sides, Mask.of(y_true, codes, settings.task))
            self._seen = self._seen.join(seen) if self._seen else seen

    def _add(self, rows: BinaryRows) -> None:
        self._flush()
        values, capacity = rows.scores.values, self._store.budget.rows_for(rows.weights is not None)
        buffer = Buffer(self._store.budget, values.dtype)
        if buffer.takes(rows):
            buffer.append(rows)
            self._buffer = buffer
            return
        rows.check()
        store = self._store
        for start in range(0, len(values), capacity):
            part = rows.part(slice(start, start + capacity))
            store = store.plus(sweep_tally(part), len(part.scores.values))
        self._store = store

    def _flush(self) -> None:
        if self._buffer:
            store = self._store.plus(self._buffer.tally(), self._buffer.size)
            self._store, self._buffer = store, None

    def evaluate(
        self, metrics: str | Iterable[str] | None = None, *, threshold: float | None = None
    ) -> Report:
        """Score all the rows so far, as `evaluate` would in one call. More updates may follow.

        Parameters
        ----------
        metrics : str or list of str, optional
            Names such as "roc_auc" or "f1_macro". By default, every headline metric that the inputs
            define.
        threshold : float, optional
            Predict the positive class where ``y_score >= threshold``.

        Returns
        -------
        Report
        """
        settings = self._settings._replace(threshold=threshold)
        plan = plan_ahead(metrics, settings)
        with self._swept() as store:
            request = make_request(plan, settings, store.extent, self._seen)
            sums: list[RangeSums] = []
            before = 0.0, 0.0
            for tally in store.ranges():
                sums.append(request.sum_range(tally, *before))
                before = tally.positives, tally.negatives
                del tally  # before the next range is read
            return request.report(sums)

    def _ranges(self) -> Iterator[Tally]:
        """The sweep of each range of scores, falling."""
        with self._swept() as store:
            yield from store.ranges()

    @contextmanager
    def _swept(self) -> Iterator[Store]:
        with self._lock, self._disk():
            self._check_open()
            self._flush()
            yield self._store

    @contextmanager
    def _disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            where = self._store.budget.folder or "the system's temporary folder"
            raise OSError(
                error.errno,
                f"cannot use temporary files in {where}: {error.strerror or error}. "
                "Earlier batches are kept: free some space, or choose another spill_dir",
            ) from error
        finally:
            self._store.delete_other_runs()

    def _check_open(self) -> None:
        if self._closed:
            raise ValueError("this Accumulator is closed")

    def close(self) -> None:
        """Free the memory and remove the temporary files."""
        with self._lock:
            self._store, self._buffer, self._closed = Store(*self._store[:2]), None, True
            self._store.delete_other_runs()

    def __reduce__(self) -> NoReturn:
        raise TypeError("an Accumulator owns temporary files: pickle its report, or use a Sweep")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
