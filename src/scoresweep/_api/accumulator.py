"""Metrics over more rows than memory holds, batch by batch."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from typing import Any, Self

from scoresweep._api.batches import (
    CurvesQuestion,
    group_report_of_batches,
    label_curves_of_batches,
    label_report_of_batches,
    report_of_batches,
)
from scoresweep._api.estimates import optional_request
from scoresweep._catalogue.names import Metrics
from scoresweep._catalogue.plan import Plan
from scoresweep._data.options import read_size
from scoresweep._data.settings import Settings, Task
from scoresweep._intervals.estimate import RESAMPLES, Request, WeightsAre
from scoresweep._limits import check_memory_limit
from scoresweep._messages import Message
from scoresweep._public import public
from scoresweep._results.group_report import GroupReport
from scoresweep._results.label_curves import LabelCurves
from scoresweep._results.report import Report
from scoresweep._sources.merged import MergedBatches, Question, Summarised
from scoresweep._sources.recipe import Recipe
from scoresweep._sources.spill.disk import Disk
from scoresweep._sources.spill.kept_rows import KeptRows
from scoresweep._sources.spill.kept_vector import KeptVector, read_plain_batch
from scoresweep._sources.spill.state import read_state, write_state
from scoresweep._sources.spill.storage import Contents, SpilledGroups, Storage
from scoresweep._sources.summary import Schema, read_batch_problem
from scoresweep._summaries.curves import Curves
from scoresweep._types import ArrayLike, Label, ZeroDivision


@public
class Accumulator:
    """Collect batches of predictions, and score them exactly in bounded memory.

    However the rows are split, ordered and merged, the result is that of `evaluate` on all of
    them: to the bit without weights. What does not fit in memory goes to temporary files, which
    have no name and so never outlive the process. Many threads may share one accumulator.

    Parameters
    ----------
    memory_limit : int or str, default "1GB"
        Text such as "256MB" or "2GiB", or a number of bytes, and at least 100 kB. It does not cover
        the batches themselves.
    spill_dir : path, optional
        Where the temporary files go. By default, the system's folder for them.
    pos_label : label, optional
        The positive class. By default 1 or True, if the labels lie within {0, 1} or {-1, 1}.
    ignore_label : label or list of labels, optional
        Rows with this truth, such as 255 or -100, are left out. In a multilabel task it marks
        single entries as missing, and may be NaN.
    task : {"binary", "multiclass", "multilabel"}, optional
        By default the shapes decide, as in `evaluate`.
    labels : array-like, optional
        The class of each column of `y_score`, by default 0 to K - 1, and the classes that averages
        cover. In a multilabel task, a name for each column.
    class_axis : int, optional
        The axis of the classes or labels, which is the last by default. Pass 1 for scores of shape
        (N, C, H, W).
    from_logits : bool, optional
        Whether the scores are logits. They then go through a softmax if they are multiclass, and
        otherwise through a sigmoid, and `threshold` is a probability.
    metrics : str, Metric or list of them, optional
        The metrics that will be asked for. Only what they need is kept, so scores are kept only
        for metrics of ranking, such as "roc_auc". By default, enough is kept for any metric.
    threshold : float or list of float, optional
        Predict a positive where ``y_score >= threshold``. A multilabel task may have one threshold
        for each label.
    zero_division : "warn", 0, 1 or NaN
        What one label's 0 / 0 counts as within an average. NaN leaves that label out. "warn" gives
        a warning, and counts a ratio as 0, while an undefined area makes the average NaN.

    See Also
    --------
    evaluate : The same metrics of rows that are all in memory.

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
        ignore_label: Label | ArrayLike | None = None,
        *,
        task: Task = None,
        labels: ArrayLike | None = None,
        class_axis: int | None = None,
        from_logits: bool | None = None,
        metrics: Metrics | None = None,
        threshold: float | ArrayLike | None = None,
        zero_division: ZeroDivision = "warn",
    ) -> None:
        settings = Settings(
            task, class_axis, from_logits, threshold, labels, pos_label, ignore_label, zero_division
        )
        recipe, limit = Recipe.of(settings, metrics), read_size("memory_limit", memory_limit)
        check_memory_limit(limit)
        if spill_dir is not None and not os.path.isdir(spill_dir):
            raise NotADirectoryError(
                Message("{spill_dir} is not a folder: {!r}", os.fspath(spill_dir))
            )
        self._start(recipe, limit, None if spill_dir is None else os.path.abspath(spill_dir))

    def _start(self, recipe: Recipe, limit: int, folder: str | None) -> None:
        self._recipe, self._limit, self._disk = recipe, limit, Disk(folder)
        self._held: Storage | None = None
        self._closed = False
        self._locks: dict[int, threading.Lock] = {}

    @property
    def _lock(self) -> threading.Lock:
        """One for each process, since a forked child may find its parent's lock held for ever.

        The child's rows are whole even so, because a step replaces them all at once.
        """
        return self._locks.setdefault(os.getpid(), threading.Lock())

    def update(
        self,
        y_true: ArrayLike,
        y_score: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        y_pred: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> None:
        """Add a batch, whose arrays may be reused. If this raises, none of the batch is added.

        Every batch must bring the same of `y_score`, `y_pred` and `groups`, with as many classes.

        Parameters
        ----------
        y_true : array-like
            The true class of each row, in an array of any shape. For a multilabel task, a dense or
            sparse matrix of 0 and 1, with a column for each label.
        y_score : array-like, optional
            Higher means more likely. Binary and multilabel scores have the shape of `y_true`.
            Multiclass scores have one more axis, with a score for each class.
        sample_weight : array-like with one entry for each row, optional
            How much each row counts; 0 or more.
        y_pred : array-like shaped like `y_true`, optional
            The predicted classes, or the predicted multilabel matrix.
        groups : array-like with one key per row, or a dict or data frame of such columns, optional
            The keys for `Accumulator.evaluate_groups`. New keys may arrive in any batch.
        """
        settings, held, rows = self._recipe.settings, self._held, None
        is_plain = y_score is not None and y_pred is None and groups is None
        if held and held.has_scores_alone and is_plain:
            rows = read_plain_batch(y_true, y_score, sample_weight, settings)
        batch = Contents(held.schema, None, rows) if held and rows else None
        del held  # whose buffer must be free to go
        batch = batch or self._read(y_true, y_score, y_pred, sample_weight, groups)
        with self._lock:
            self._check_open()
            if batch:
                self._add(batch)

    def _read(self, *arrays: ArrayLike | None) -> Contents | None:
        """Outside the lock, so that threads check and count their batches side by side."""
        y_true, y_score, y_pred, weights, groups = arrays
        settings = self._recipe.settings
        problem = read_batch_problem(y_true, y_score, y_pred, weights, settings, groups)
        if problem is None:
            return None
        schema = Schema.of(problem)._replace(has_groups=groups is not None)
        return self._storage_for(schema).read(problem, groups)

    def _storage_for(self, schema: Schema) -> Storage:
        if (held := self._held) is None:
            return Storage.empty(schema, self._recipe.needs(schema), self._limit, self._disk)
        if schema is not held.schema:
            held.schema.check_like(schema)
        return held

    def _add(self, contents: Contents) -> None:
        held, settings = self._storage_for(contents.schema), self._recipe.settings
        if held.takes(contents):
            self._held = held.plus(contents, settings)
            return
        if self._held and held.needs_emptying(contents):
            held = self._step(Storage.emptied, held)
        self._step(lambda storage: storage.plus(contents, settings), held)

    def _step(self, change: Callable[[Storage], Storage], held: Storage) -> Storage:
        with self._disk.attempt():
            held = change(held)
        self._held = held
        return held

    def _settled(self) -> Storage | None:
        self._check_open()
        if self._held is None:
            return None
        with suppress(OSError):  # the rows that were kept must come out of a full disk too
            return self._step(Storage.settled, self._held)
        return self._held.settled_in_memory()

    def evaluate(
        self,
        metrics: Metrics | None = None,
        *,
        threshold: float | ArrayLike | None = None,
        level: float | None = None,
        weights_are: WeightsAre = "sampling",
        rng: Any = None,
        n_resamples: int = RESAMPLES,
    ) -> Report:
        """Score all the rows so far, as `evaluate` would in one call. More updates may follow.

        Parameters
        ----------
        metrics : str, Metric or list of them, optional
            Names such as "roc_auc" or "f1_macro". By default those that the accumulator was given,
            or else every headline metric that the inputs define.
        threshold : float or list of float, optional
            Replaces the accumulator's threshold for this call. The scores must have been kept.
        level : float in (0, 1), optional
            A confidence level, such as 0.95. Metrics of counts, of sums over rows, and the areas of
            binary scores get the intervals that they have in memory. Others are refused.
        weights_are, rng, n_resamples
            As in `evaluate`. With weights, an interval needs ``weights_are="frequency"``.

        Returns
        -------
        Report
        """
        request = optional_request(level, None, weights_are, rng, n_resamples)
        with self._lock:
            return report_of_batches(self._answer(metrics, threshold, request, False), request)

    def evaluate_labels(
        self,
        metrics: Metrics | None = None,
        *,
        threshold: float | ArrayLike | None = None,
        level: float | None = None,
        weights_are: WeightsAre = "sampling",
        rng: Any = None,
        n_resamples: int = RESAMPLES,
    ) -> GroupReport:
        """Score each class or label against the rest, as `evaluate_labels` would in one call.

        Parameters
        ----------
        metrics : str, Metric or list of them, optional
            Names with no average, such as "roc_auc" or "f1". If the accumulator was given metrics,
            the default is each of them, without its average, that has a value for one label and
            follows from what was kept. Otherwise it is every headline metric.
        threshold, level, weights_are, rng, n_resamples
            As in `Accumulator.evaluate`.

        Returns
        -------
        GroupReport
        """
        request = optional_request(level, None, weights_are, rng, n_resamples)
        with self._lock:
            return label_report_of_batches(self._answer(metrics, threshold, request, True), request)

    def evaluate_groups(
        self,
        metrics: Metrics | None = None,
        *,
        threshold: float | ArrayLike | None = None,
        level: float | None = None,
        weights_are: WeightsAre = "sampling",
        rng: Any = None,
        n_resamples: int = RESAMPLES,
    ) -> GroupReport:
        """Score each group, as `evaluate_groups` would in one call. More updates may follow.

        The batches must have come with `groups`. The memory limit does not cover the report itself.

        Parameters
        ----------
        metrics, threshold, level, weights_are, rng, n_resamples
            As in `Accumulator.evaluate`.

        Returns
        -------
        GroupReport

        Examples
        --------
        >>> acc = ss.Accumulator()
        >>> acc.update([0, 1], [0.2, 0.3], groups=["a", "b"])
        >>> acc.update([1, 0], [0.6, 0.9], groups=["a", "b"])
        >>> acc.evaluate_groups("roc_auc")["roc_auc"]
        array([1., 0.])
        """
        request = optional_request(level, None, weights_are, rng, n_resamples)
        with self._lock:
            held, merged, plan = self._ask(metrics, threshold, request, False)
            if not (held.schema.has_groups and isinstance(held.kept, KeptRows)):
                raise ValueError("this Accumulator has no groups: pass groups to each update")
            return group_report_of_batches(SpilledGroups(held.kept), merged, plan, request)

    def label_curves(self) -> LabelCurves:
        """Make the curves of the classes or labels, as `LabelCurves` would in one call.

        The result takes about 100 bytes for each positive, beyond `memory_limit`.

        Returns
        -------
        LabelCurves

        Examples
        --------
        >>> acc = ss.Accumulator()
        >>> acc.update([0, 1], [[0.6, 0.3, 0.1], [0.5, 0.2, 0.3]])
        >>> acc.update([2], [[0.1, 0.1, 0.8]])
        >>> acc.label_curves().roc_curve(1).fpr
        array([0. , 0.5, 0.5, 1. ])
        """
        return self._label_curves(None)

    def _label_curves(self, most_rises: int | None) -> LabelCurves:
        with self._lock:
            held, settings = self._settled(), self._recipe.settings
            merged = MergedBatches(held and held.overview(), settings)
            assert held is not None
            plan = CurvesQuestion.of(settings, most_rises).checked_plan(merged)
            _, sweep = held.answer(merged.summary, plan, settings)
            return label_curves_of_batches(Summarised(merged, plan, sweep))

    def _ask(
        self, metrics: Metrics | None, threshold: Any, request: Request | None, by_label: bool
    ) -> tuple[Storage, MergedBatches, Plan]:
        recipe = asked = self._recipe
        if metrics is not None or threshold is not None:
            changed = {} if threshold is None else {"threshold": threshold}
            asked = Recipe.of(recipe.settings._replace(**changed), metrics)
        held = self._held if self._held and self._held.is_all_buffered else self._settled()
        merged = MergedBatches(held and held.overview(), asked.settings)
        assert held is not None
        names = asked.metrics if metrics is not None else recipe.metrics
        if by_label and metrics is None and names:
            names = held.needs.label_metrics or recipe.label_metrics
        question = Question(asked.settings, names, by_label, request and request.weights_are)
        return held, merged, question.checked_plan(merged)

    def _answer(
        self, metrics: Metrics | None, threshold: Any, request: Request | None, by_label: bool
    ) -> Summarised:
        held, merged, plan = self._ask(metrics, threshold, request, by_label)
        rethreshold = Recipe(merged.settings, None).differs(self._recipe.fields(), "threshold")
        summary, sweep = held.answer(merged.summary, plan, merged.settings, rethreshold)
        return Summarised(MergedBatches(summary, merged.settings), plan, sweep)

    def _ranges(self) -> Iterator[Curves]:
        """The sweep of each range of binary scores, falling."""
        with self._lock:
            held = self._settled()
            assert held is not None and isinstance(held.kept, KeptVector)
            yield from held.kept.store.ranges()

    def merge(self, other: "Accumulator") -> None:
        """Add a copy of all the rows of another accumulator, which stays as it is.

        If this raises, neither of the two is changed.

        Parameters
        ----------
        other : Accumulator
            One with the same settings. Only `memory_limit` and `spill_dir` may differ.
        """
        if not isinstance(other, Accumulator):
            raise TypeError(
                f"other must be an Accumulator, not a {type(other).__name__}. To merge a saved "
                "state, load it into a new Accumulator first"
            )
        self._recipe.check_like(other._recipe.fields(), "merge", "the other")
        with ExitStack() as stack:
            # In one order, or two threads that merge both ways would wait for each other.
            for lock in sorted({self._lock, other._lock}, key=id):
                stack.enter_context(lock)
            self._check_open()
            if held := other._settled():
                self._add(held.contents())

    def reset(self) -> None:
        """Forget all the rows, as between two epochs. The settings stay."""
        with self._lock:
            self._check_open()
            self._replace(None, Disk(self._disk.folder))

    def _replace(self, held: Storage | None, disk: Disk) -> None:
        old, self._held, self._disk = self._disk, held, disk
        old.close()

    def state_dict(self) -> dict[str, Any]:
        """A copy of all that has been kept, with the settings and a format version.

        It is made of built-in types alone, so ``torch.load`` takes it with its defaults. Rows that
        were spilled are read back into it, so it may be larger than `memory_limit`.

        Returns
        -------
        dict
            For `load_state_dict`, in this release or any later one.
        """
        with self._lock:
            held = self._settled()
            return write_state(self._recipe, held and held.contents())

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Replace all the rows by those of a saved state. If this raises, nothing is changed.

        Parameters
        ----------
        state : dict
            What `state_dict` gave, from an accumulator with the same settings. Only `memory_limit`
            and `spill_dir` may differ.
        """
        fields, contents = read_state(state)
        self._recipe.check_like(fields, "load the state", "the state")
        self._load(contents)

    def _load(self, contents: Contents | None) -> None:
        with self._lock:
            self._check_open()
            held, disk = None, Disk(self._disk.folder, self._disk.has_lost)
            if contents:
                with disk.attempt():
                    needs = self._recipe.needs(contents.schema)
                    held = Storage.empty(contents.schema, needs, self._limit, disk)
                    held = held.plus(contents, self._recipe.settings)
            disk.has_lost = False
            self._replace(held, disk)

    def close(self) -> None:
        """Free the memory and the temporary files. The accumulator cannot be used again."""
        with self._lock:
            self._held, self._closed = None, True
            self._disk.close()

    def _check_open(self) -> None:
        if self._closed:
            raise ValueError("this Accumulator is closed")

    def __getstate__(self) -> dict[str, Any]:
        stored = {"memory_limit": self._limit, "spill_dir": self._disk.folder}
        metrics = {m.stored_name: m for m in self._recipe.metrics or () if m.function is not None}
        return stored | {"state": self.state_dict(), "metrics": metrics}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        (fields, contents), folder = read_state(stored["state"]), stored["spill_dir"]
        names, of_user = fields.pop("metrics"), stored.get("metrics", {})
        recipe = Recipe.of(Settings(**fields), names and [of_user.get(n, n) for n in names])
        # A pickle may be opened on another machine.
        self._start(recipe, stored["memory_limit"], folder if os.path.isdir(folder or "") else None)
        self._load(contents)

    def __copy__(self) -> Self:
        """Unlike a pickle, a copy stays within the memory limit."""
        twin = object.__new__(type(self))
        twin._start(self._recipe, self._limit, self._disk.folder)
        twin.merge(self)
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.__copy__()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
