"""All that an accumulator holds, and the steps that add to it."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from scoresweep._catalogue.formulas import Takes
from scoresweep._catalogue.plan import Plan
from scoresweep._data.settings import Settings
from scoresweep._sources.groups import Part, Reader, Spans, summarise_parts, weigh_positives
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.merged import MergedBatches, Sweeper, no_sweep
from scoresweep._sources.recipe import Needs
from scoresweep._sources.row_batches import RowBatch, join_batches
from scoresweep._sources.spill.disk import Disk
from scoresweep._sources.spill.kept_matrix import KeptMatrix
from scoresweep._sources.spill.kept_rows import KeptRows, ReadAgain, RowContents
from scoresweep._sources.spill.kept_vector import KeptVector, VectorBatch
from scoresweep._sources.spill.matrix_batches import MatrixBatch
from scoresweep._sources.summary import SIZES, Schema, Summary, binary_scores, lacks_cells, sums_of
from scoresweep._summaries.counts import cover
from scoresweep._types import ArrayLike

T = TypeVar("T")
LIMIT_A_CELL, FEW_CELLS = 256, 1 << 12  # of the contingency table, which only intervals need


class Contents(NamedTuple):
    """What can be added: a batch, or storage as it is saved or handed on."""

    schema: Schema
    summary: Summary | None
    rows: Any  # what `plus` of the kept rows takes, or None


class Storage(NamedTuple):
    """Immutable, so that a step which fails leaves the last storage as it was.

    Kept binary scores tell all that there is to know of their rows, so beside them there is a
    summary only if `y_pred` is given too.
    """

    schema: Schema
    needs: Needs
    summary: Summary | None
    kept: KeptVector | KeptMatrix | KeptRows | None
    limit: int

    @classmethod
    def empty(cls, schema: Schema, needs: Needs, limit: int, disk: Disk) -> "Storage":
        kept: KeptVector | KeptMatrix | KeptRows | None = None
        # Predicted labels alone may be sparse, and have no columns to sweep.
        if schema.has_groups or needs.grades or (needs.rows and not schema.scores):
            kept = KeptRows(limit, disk)
        elif needs.rows:
            is_vector = schema.scores == "vector"
            kept = KeptVector.empty(limit, disk) if is_vector else KeptMatrix(limit, disk)
        return cls(schema, needs, None, kept, limit)

    @property
    def has_scores_alone(self) -> bool:
        return isinstance(self.kept, KeptVector) and not self.schema.has_pred

    def read(self, problem: Problem, groups: ArrayLike | None = None) -> Contents:
        """A batch, ready to be added. It may share the caller's arrays."""
        plans, keeps, _, grades = self.needs
        schema = self.schema.beside(problem.settings.bfloat16)
        if isinstance(self.kept, KeptRows):
            checked = Summary.of(problem, plans, True, self.schema.has_pred, grades)
            if checked.is_empty:
                return Contents(schema, checked, None)
            batch, types = RowBatch.of(problem, groups)
            return Contents(schema, checked, RowContents(types, [batch]))
        cells = self.schema.has_pred or not keeps  # which kept rows could not give later
        summary = None if self.has_scores_alone else Summary.of(problem, plans, keeps, cells)
        if isinstance(self.kept, KeptVector):
            scores = binary_scores(problem)
            rows = VectorBatch(scores.binary, scores.sides, problem.mask)
            return Contents(schema, summary, rows)
        has_rows = keeps and summary is not None and not summary.is_empty
        return Contents(schema, summary, MatrixBatch.of(problem) if has_rows else None)

    def takes(self, contents: Contents) -> bool:
        """Whether this fits the buffer as it is, and so needs no disk."""
        return self.kept is None or contents.rows is None or self.kept.takes(contents.rows)

    def needs_emptying(self, contents: Contents) -> bool:
        """If so, call `emptied` and let go of this storage, or two buffers would be held."""
        return self.kept is not None and self.kept.needs_emptying(contents.rows)

    def emptied(self) -> "Storage":
        return self._replace(kept=self.kept and self.kept.emptied())

    def plus(self, contents: Contents, settings: Settings) -> "Storage":
        (schema, needs, summary, kept, limit), (_, added, rows) = self, contents
        if added:
            summary = summary.join(added) if summary else added
            if summary.counts and schema.has_pred and settings.is_binary:
                cover(summary.counts, None, settings.pos_label, True)  # raises for a third class
            if summary.cells and summary.cells[0].size > max(limit // LIMIT_A_CELL, FEW_CELLS):
                summary = summary._replace(cells=())
        schema = schema.beside(contents.schema.bfloat16)
        return Storage(schema, needs, summary, kept.plus(rows) if kept and rows else kept, limit)

    def settled(self) -> "Storage":
        """Ready for the methods below."""
        return self._replace(kept=self.kept and self.kept.settled())

    def settled_in_memory(self) -> "Storage":
        """`settled` for a full disk. Only binary scores must be moved before they are read."""
        if isinstance(self.kept, KeptVector):
            return self._replace(kept=self.kept.settled_in_memory())
        return self

    @property
    def is_all_buffered(self) -> bool:
        return isinstance(self.kept, KeptVector) and self.kept.is_all_buffered

    def contents(self) -> Contents:
        return Contents(self.schema, self.summary, self.kept and self.kept.contents())

    def overview(self) -> Summary | None:
        """Enough to make a plan from."""
        if isinstance(self.kept, KeptVector) and self.has_scores_alone:
            found = self.kept.overview()
            return found and found._replace(schema=self.schema)
        return self.summary

    def answer(
        self, summary: Summary, plan: Plan, settings: Settings, rethreshold: bool = False
    ) -> tuple[Summary, Sweeper]:
        """The summary with all that the plan needs of it, and the sweeps.

        `rethreshold` says that the threshold is not the one at which the batches were counted.
        """
        wanted = sums_of(plan)
        # Another function may go by the name of one whose sums were taken.
        known = {metric for kept in self.needs.plans for metric in kept.metrics}
        stale = {
            metric.stored_name
            for metric, formula in plan.of_sums
            if metric not in known or (rethreshold and formula.takes is Takes.COUNTS)
        }
        sums = {key: total for key, total in summary.sums.items() if key[0] not in stale}
        if plan.inputs.variances:
            sums = {key: total for key, total in sums.items() if total.moments or key == SIZES}
        summary = summary._replace(counts=None if rethreshold else summary.counts, sums=sums)
        lacking = [metric.name for metrics in plan.of_curves.values() for metric in metrics]
        lacking += [name for name, by_label in wanted if (name, by_label) not in summary.sums]
        lacking += [
            metric.name for metric in plan.of_counts + plan.of_cells if summary.counts is None
        ]
        if not lacking and not (self.kept and lacks_cells(summary, plan)):
            return summary, no_sweep
        if self.kept is None:
            where = " at another threshold" if rethreshold else ""
            where += " with an interval" if plan.inputs.variances else ""
            where += " for each label" if plan.inputs.by_label else ""
            raise ValueError(
                f"{lacking[0]}{where} needs rows that this Accumulator did not keep. It keeps "
                "them if it is made without metrics, or with a metric of ranking such as roc_auc"
            )
        if not isinstance(self.kept, KeptRows):
            return self.kept.answer(summary, plan, settings)
        whole = MergedBatches(self.summary, settings)
        found = summarise_rows(self.kept, self.kept.batches, whole, plan)
        added = {"counts": found.summary.counts, "cells": found.summary.cells}
        return summary._replace(sums=found.summary.sums, **added), found.sweep  # type: ignore[arg-type]


class SpilledGroups:
    """`GroupedRows` of an accumulator."""

    def __init__(self, kept: KeptRows) -> None:
        self._kept, self.sizes, self.score_dtype = kept, kept.group_sizes(), kept.score_dtype

    def score(
        self,
        whole: MergedBatches,
        plan: Plan,
        of_span: Callable[[RowBatch, int], T],
        of_large: Callable[[Part], T],
    ) -> list[T]:
        kept, room = self._kept, self._kept.limit / 4
        spans = Spans.of(self.sizes, whole.width, room, room)
        return [
            of_large(summarise_rows(kept, rows, whole, plan))
            if is_large
            else of_span(join_batches(list(rows())), first)
            for rows, first, is_large in zip(
                kept.deliver(spans), spans.edges[:-1].tolist(), spans.is_large, strict=True
            )
        ]


def summarise_rows(kept: KeptRows, rows: ReadAgain, whole: MergedBatches, plan: Plan) -> Part:
    """As an accumulator without groups would, in half the limit."""

    def summarise(reader: Reader, plan: Plan) -> list[Part]:
        storage, positives = None, 0.0
        for batch in rows():
            problem = reader.read(batch)
            if storage is None:
                needs, disk = Needs((plan,), bool(plan.of_curves), ()), Disk(kept.disk.folder)
                storage = Storage.empty(Schema.of(problem), needs, kept.limit // 2, disk)
            contents = storage.read(problem)
            if not storage.takes(contents) and storage.needs_emptying(contents):
                storage = storage.emptied()
            storage = storage.plus(contents, reader.settings)
            positives += weigh_positives(problem, reader)
            del batch, problem, contents  # before the next batch is read
        assert storage is not None
        storage = storage if storage.is_all_buffered else storage.settled()
        summary = storage.overview()
        assert summary is not None
        return [Part(*storage.answer(summary, plan, reader.settings), positives)]

    (part,) = summarise_parts(summarise, whole, Reader.of(whole, kept.score_dtype), plan)
    return part
