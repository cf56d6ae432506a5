"""The first pass: what each block can tell on its own, in a form that joins."""

from typing import Any, NamedTuple

import numpy as np

from scoresweep._catalogue.plan import Plan, Scope
from scoresweep._data.binary import holds
from scoresweep._data.settings import Settings
from scoresweep._sources.dask.blocks import Block
from scoresweep._sources.dask.ranges import WIDE_SCORES, Sample
from scoresweep._sources.memory.problem import Problem
from scoresweep._sources.merged import Question
from scoresweep._sources.summary import Schema, Summary, read_batch_problem
from scoresweep._summaries.columnwise import ladders_serve
from scoresweep._summaries.shared_ladders import Positives, ranked_at
from scoresweep._summaries.statistics import Statistics
from scoresweep._types import Array

# How many positives every task may be sent: a share of the scores of one block, within limits.
SCORES_A_POSITIVE, FEW_POSITIVES, MOST_POSITIVES = 4, 1 << 14, 1 << 23


def read_block(block: Block, settings: Settings) -> Problem | None:
    names = "y_true", "y_score", "y_pred", "sample_weight"
    y_true, y_score, y_pred, weights = map(block.inputs.get, names)
    return read_batch_problem(y_true, y_score, y_pred, weights, settings, block.groups)


def sweeps_of(schema: Schema, plan: Plan | None, by_label: bool) -> dict[Scope, Statistics]:
    """By what is swept. For a score in each row, both classes come of `Scope.POSITIVE`.

    Without a plan, it is what the default metrics will sweep.
    """
    each = by_label and schema.scores != "vector"
    if plan is None:
        is_binary = schema.has_positive and not each
        return {Scope.POSITIVE if is_binary else Scope.EACH_LABEL: Statistics.of(())}
    return {
        Scope.EACH_LABEL if each else scope: wanted for scope, wanted in plan.statistics.items()
    }


class Fingerprint(NamedTuple):
    """Facts that must hold again in the second pass, in whatever order the rows then come."""

    rows: int
    positives: int = 0
    checksum: int = 0  # of the positives' scores, where ladders are made of them

    @classmethod
    def of(cls, problem: Problem, positives: Positives | None) -> "Fingerprint":
        if positives is not None:
            bits = positives.values.view(f"u{positives.values.itemsize}")
            return cls(problem.rows, len(bits), int(bits.sum(dtype=np.uint64)))
        if problem.inputs.scores != "vector":
            return cls(problem.rows)
        truth = problem.rows_of(Scope.POSITIVE).truth
        return cls(problem.rows, int(np.count_nonzero(holds(truth.labels, truth.positive))))

    def join(self, other: "Fingerprint") -> "Fingerprint":
        return Fingerprint(*(sum(pair) % 2**64 for pair in zip(self, other, strict=True)))


class ScoreSketch(NamedTuple):
    """What decides how the scores are swept."""

    fingerprint: Fingerprint
    sample: Sample
    laddered: frozenset[Scope]  # those that ladders can serve
    positives: Positives | None
    most_positives: int

    def join(self, other: "ScoreSketch") -> "ScoreSketch":
        most, positives = max(self.most_positives, other.most_positives), None
        if self.positives and other.positives:
            positives = self.positives.join(other.positives).at_most(most)
        fingerprint, sample = (
            self.fingerprint.join(other.fingerprint),
            self.sample.join(other.sample),
        )
        return ScoreSketch(fingerprint, sample, self.laddered & other.laddered, positives, most)


class FirstPass(NamedTuple):
    """Of one part of the rows: all of them, or one large group."""

    summary: Summary | None = None  # None without rows
    sketch: ScoreSketch | None = None  # None without rows to sweep
    positives: float = 0.0  # of a group

    @classmethod
    def of(cls, problem: Problem, plan: Plan | None, by_label: bool, seed: int) -> "FirstPass":
        grades = plan is not None and plan.takes_grades and not plan.inputs.by_label
        summary = Summary.of(problem, [plan] if plan else [], scored=plan is None, grades=grades)
        if summary.is_empty or not (sweeps := sweeps_of(summary.schema, plan, by_label)):
            return cls(summary)
        return cls(summary, _rank(problem, sweeps, seed))

    def join(self, other: "FirstPass") -> "FirstPass":
        summary, sketch = map(join_optional, self[:2], other[:2])
        return FirstPass(summary, sketch, self.positives + other.positives)


def join_optional(first: Any, second: Any) -> Any:
    return first.join(second) if first and second else first or second


def plan_ahead(problem: Problem, question: Question) -> Plan | None:
    """None if it depends on all the scores, as the default metrics do."""
    return None if question.metrics is None and problem.inputs.scores else question.plan(problem)


def survey(block: Block, question: Question) -> FirstPass:
    with block.located():
        if (problem := read_block(block, question.settings)) is None:
            return FirstPass()
        return FirstPass.of(problem, plan_ahead(problem, question), question.by_label, block.number)


def _rank(problem: Problem, sweeps: dict[Scope, Statistics], seed: int) -> ScoreSketch:
    if problem.inputs.scores == "vector":
        rows = problem.rows_of(Scope.POSITIVE)
        rows.check()
        scores, width = rows.scores, 1
    else:
        scores, width = problem.ranked.scores, problem.ranked.shape[1]
    if scores.originals is not None:
        raise TypeError(WIDE_SCORES)

    def scores_at(rows: Array, columns: Array) -> Array:
        return (
            scores.values[rows]
            if problem.inputs.scores == "vector"
            else ranked_at(problem.ranked, rows, columns)
        )

    sample = Sample.of(scores_at, problem.rows, width, seed)
    laddered = frozenset(
        scope
        for scope, statistics in sweeps.items()
        if scope is not Scope.POSITIVE and ladders_serve(problem.ranked, statistics)
    )
    positives = None if problem.inputs.scores == "vector" else Positives.of(problem.ranked)
    most = min(max(problem.rows * width // SCORES_A_POSITIVE, FEW_POSITIVES), MOST_POSITIVES)
    fingerprint = Fingerprint.of(problem, positives)
    return ScoreSketch(
        fingerprint,
        sample,
        laddered,
        positives.at_most(most) if positives and laddered else None,
        most,
    )
