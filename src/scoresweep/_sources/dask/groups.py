"""Groups of Dask rows. Small ones go to their span's task, and large ones stay where they lie."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from scoresweep._catalogue.plan import Plan
from scoresweep._data.settings import Settings
from scoresweep._sources.dask.blocks import Block
from scoresweep._sources.dask.exchange import exchange
from scoresweep._sources.dask.first_pass import FirstPass, join_optional, plan_ahead, read_block
from scoresweep._sources.dask.graph import Graph, Key
from scoresweep._sources.dask.passes import join_each, sweep_parts
from scoresweep._sources.groups import (
    GroupSizes,
    Part,
    Reader,
    Spans,
    summarise_parts,
    weigh_positives,
)
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.merged import MergedBatches, Question
from scoresweep._sources.row_batches import RowBatch, join_batches
from scoresweep._sources.summary import Summary

T = TypeVar("T")
SPAN_BYTES, LARGEST_GROUP = 1 << 27, 1 << 29  # while they are scored
FEW_GROUPS = 64  # whose counts and sums are cheaper to merge than their rows are to send


class _GroupSurvey(NamedTuple):
    """The first pass."""

    summary: Summary | None = None
    sizes: GroupSizes | None = None
    like: RowBatch | None = None

    def join(self, other: "_GroupSurvey") -> "_GroupSurvey":
        likes = [like for like in (self.like, other.like) if like]
        like = join_batches(likes).extremes() if likes else None
        summary = join_optional(self.summary, other.summary)
        return _GroupSurvey(summary, join_optional(self.sizes, other.sizes), like)


def _survey_groups(block: Block, question: Question) -> _GroupSurvey:
    with block.located():
        if (problem := read_block(block, question.settings)) is None:
            return _GroupSurvey()
        plan = plan_ahead(problem, question)
        grades = plan is not None and plan.takes_grades
        if (summary := Summary.of(problem, [], scored=True, grades=grades)).is_empty:
            return _GroupSurvey(summary)
        batch, types = RowBatch.of(problem, block.groups)
        sizes = GroupSizes.of(batch, types) if types else None
        return _GroupSurvey(summary, sizes, batch.extremes())


class PartitionedGroups:
    """`GroupedRows` of Dask. Without keys, only `summarise` works, on all the rows as one part."""

    def __init__(self, graph: Graph, blocks: list[Key], question: Question) -> None:
        self._graph, self._blocks, self._settings = graph, blocks, question.settings
        each = [graph.add(_survey_groups, block, question=question) for block in blocks]
        ((summary, sizes, like),) = graph.compute([graph.join(_GroupSurvey.join, each)])
        self.whole = MergedBatches(summary, question.settings)
        self.sizes: GroupSizes = sizes and sizes.join()
        self.score_dtype = getattr(like.scores, "dtype", None)

    def score(
        self,
        whole: MergedBatches,
        plan: Plan,
        of_span: Callable[[RowBatch, int], T],
        of_large: Callable[[Part], T],
    ) -> list[T]:
        stay = not plan.of_curves and len(self.sizes.rows) <= FEW_GROUPS
        spans = Spans.of(self.sizes, whole.width, SPAN_BYTES, 0 if stay else LARGEST_GROUP)
        small = iter(self._score_spans(spans, of_span) if not spans.is_large.all() else ())
        large = map(of_large, self.summarise(plan, spans) if spans.is_large.any() else ())
        return [next(large if is_large else small) for is_large in spans.is_large]

    def _score_spans(self, spans: Spans, of_span: Callable[[RowBatch, int], T]) -> list[T]:
        graph, firsts = self._graph, spans.edges[:-1][~spans.is_large].tolist()
        cutter, score = graph.share(_Cutter(self._settings, spans)), graph.share(of_span)
        sent = [graph.add(_send_spans, block, cutter) for block in self._blocks]
        landed = exchange(graph, sent, len(firsts), self.sizes.nbytes)
        pairs = zip(landed, firsts, strict=True)
        scored = [graph.add(_score_span, pieces, score, first=first) for pieces, first in pairs]
        return graph.compute(scored, quietly=True)

    def summarise(self, plan: Plan, spans: Spans | None = None) -> list[Part]:
        """Each large group."""
        graph, blocks, cutter = self._graph, self._blocks, _Cutter(self._settings, spans)

        def summarise(reader: Reader, plan: Plan) -> list[Part]:
            shared = graph.share((cutter, reader, plan))
            each = [graph.add(_survey_large, block, shared) for block in blocks]
            (firsts,) = graph.compute([graph.join(join_each, each)], quietly=True)
            read = functools.partial(cutter.read_large, reader)
            question = Question(reader.settings, plan.given)
            return sweep_parts(graph, blocks, read, question, plan, firsts)

        reader = Reader.of(self.whole, self.score_dtype)
        return list(summarise_parts(summarise, self.whole, reader, plan))


class _Cutter(NamedTuple):
    settings: Settings
    spans: Spans | None

    def pieces(self, block: Block, large: bool) -> dict[int, RowBatch]:
        """By their place among the large spans, or among the others."""
        problem, spans = read_block(block, self.settings), self.spans
        if problem is None or not (problem.kept is None or problem.kept.any()):
            return {}
        batch, _ = RowBatch.of(problem, block.groups)
        if spans is None:
            return {0: batch}
        places = (spans.is_large == large).cumsum() - 1
        pieces = spans.split(spans.numbered(batch))
        return {places[span]: piece for span, piece in pieces if spans.is_large[span] == large}

    def read_large(self, reader: Reader, block: Block) -> Iterator[Problem | None]:
        pieces = self.pieces(block, large=True)
        for place in range(1 if self.spans is None else int(self.spans.is_large.sum())):
            yield reader.read(pieces.pop(place)) if place in pieces else None


def _survey_large(block: Block, shared: tuple[_Cutter, Reader, Plan]) -> list[FirstPass]:
    (cutter, reader, plan), firsts = shared, []
    for problem in cutter.read_large(reader, block):
        first = FirstPass()
        if problem is not None:
            first = FirstPass.of(problem, plan, False, block.number)
            first = first._replace(positives=weigh_positives(problem, reader))
        firsts.append(first)
    return firsts


def _send_spans(block: Block, cutter: _Cutter) -> dict[int, RowBatch]:
    return cutter.pieces(block, large=False)


def _score_span(pieces: list[RowBatch], score: Callable[[RowBatch, int], Any], first: int) -> Any:
    return score(join_batches(pieces), first)
