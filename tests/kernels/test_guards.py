"""Every entry point of a kernel refuses what it cannot trust, or is safe with anything."""

import ast
import importlib
import re
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest

from scoresweep import _kernels
from scoresweep._kernels import vector
from scoresweep._kernels.arrays import encoding, entries, lists, scanning
from scoresweep._kernels.arrays.columns import Column
from scoresweep._kernels.arrays.entries import Entries
from scoresweep._kernels.arrays.rows import Rows
from scoresweep._kernels.arrays.tiles import Matrix, copy_columns
from scoresweep._kernels.counts import counting, grouping, indicators
from scoresweep._kernels.curves import calibration, integrals
from scoresweep._kernels.curves import points as curves
from scoresweep._kernels.ordering import concordance, gathering, merging, toprows
from scoresweep._kernels.ordering.ladders import Ladders
from scoresweep._kernels.ordering.partition import BucketMap, Lane
from scoresweep._kernels.ordering.segments import Segments
from scoresweep._kernels.ordering.sorting import Sorter
from scoresweep._kernels.ordering.sweeping import Buckets, Direct
from scoresweep._kernels.ordering.ties import TieTable
from scoresweep._kernels.sums import classwise, rankings, rowscan, summing, transcendental


def ints(*shape):
    return np.zeros(shape, np.int64)


def reals(*shape):
    return np.zeros(shape)


def octets(*shape):
    return np.zeros(shape, np.uint8)


def codes(size):
    return np.zeros(size, np.int32)


FOUR, THREE = Column(ints(4)), Column(ints(3))
WILD = Column(np.array([0, -1, 2**62, 1]))
ROWS = Rows(ints(4), np.arange(4.0), None, 1, 0, None)
WEIGHTED = Rows(ints(4), np.arange(4.0), np.ones(4), 1, 0, None)
NUMBERED = Rows(ints(4), np.arange(4.0), None, 1, 0, None)
NUMBERED.carry_numbers()
MATRIX, MARKS = Matrix(reals(4, 3)), octets(4, 3)
ENTRIES = Entries(reals(4, 3), ints(4), None, None, False)
LADDERS = Ladders(ENTRIES, 0, 3, [4, 0, 0])
SUMS, AREAS = integrals.SUM_COUNT, integrals.AREA_COUNT + 2


def lane(rows=ROWS, capacity=4):
    return Lane(BucketMap(ints(4), 1), rows, capacity)


def buckets(rows=ROWS):
    filled = lane(rows)
    filled.scatter(rows, 0, 4)
    return Buckets(rows, [filled])


def stretches(grades=None, size=2, shift=0, counts=((4, 0),)):
    """Four rows counted into the first of two groups."""
    return gathering.Stretches(ROWS, grades, size, shift, counts)


SEGMENTS = gathering.adjacent_segments(ROWS, [0, 1, 4], None)
SIZE = buckets().size
REFUSED = {
    "bin_errors": [
        lambda: calibration.bin_errors(THREE, FOUR, np.zeros(2)),
        lambda: calibration.bin_errors(FOUR, FOUR, np.zeros(0)),
    ],
    "hull_points": [
        lambda: calibration.hull_points(reals(4), reals(3), [4], reals(1)),
        lambda: calibration.hull_points(reals(4), reals(4), [5, -1], reals(2)),
        lambda: calibration.hull_points(reals(4), reals(4), [4], reals(2)),
    ],
    "binary_log_losses": [
        lambda: classwise.binary_log_losses(FOUR, THREE, (0, 1), 0.1),
        lambda: classwise.binary_log_losses(FOUR, FOUR, (0, 1), 0),
    ],
    "binary_squared_errors": [lambda: classwise.binary_squared_errors(FOUR, THREE, (0, 1))],
    "hinge_losses": [lambda: classwise.hinge_losses(ints(4), reals(3, 3), reals(4))],
    "count_pairs": [
        lambda: counting.count_pairs(FOUR, THREE, None, 0, 4, 0, 1, False),
        lambda: counting.count_pairs(FOUR, FOUR, THREE, 0, 4, 0, 1, False),
        lambda: counting.count_pairs(FOUR, FOUR, None, 0, 4, 0, 16, False),
    ],
    "count_margins": [
        lambda: counting.count_margins(THREE, FOUR, None, 0, 4, 0, 1, False),
        lambda: counting.count_margins(FOUR, FOUR, None, 0, 4, 0, 41, False),
    ],
    "label_counts": [lambda: counting.label_counts(ints(8), ints(4), 0)],
    "cell_counts": [
        lambda: counting.cell_counts(ints(4), ints(3), ints(1, 4), ints(4, 1, 2)),
        lambda: counting.cell_counts(ints(4), ints(4), ints(2, 4), ints(4, 1, 2)),
    ],
    "keep_turning_points": [
        lambda: curves.keep_turning_points(reals(4), reals(4), octets(3), False, 1, 0, 5),
        lambda: curves.keep_turning_points(reals(4), reals(4), octets(2), False, 1, 0, 4),
        lambda: curves.keep_turning_points(reals(4), reals(3), octets(3), False, 1, 0, 4),
    ],
    "trapezoid": [lambda: curves.trapezoid(FOUR, FOUR, 0, 4)],
    "encode_objects": [lambda: encoding.encode_objects(["a", "b"], {}, codes(1))],
    "ByteEncoder": [lambda: encoding.ByteEncoder(0)],
    "ByteEncoder.encode": [
        lambda: encoding.ByteEncoder(4).encode(MARKS, codes(4)),
        lambda: encoding.ByteEncoder(3).encode(MARKS, codes(3)),
    ],
    "Entries": [
        lambda: Entries(reals(4, 3), ints(3), None, None, False),
        lambda: Entries(reals(4, 3), octets(4, 2), None, None, False),
        lambda: Entries(reals(4, 3), ints(4), reals(3), None, False),
        lambda: Entries(reals(4, 3), ints(4), None, reals(4, 3), False),
    ],
    "rank_logits": [lambda: entries.rank_logits(reals(4), reals(4, 3))],
    "number_labels": [
        lambda: grouping.number_labels(FOUR, 0, 5, 0, octets(2), octets(4)),
        lambda: grouping.number_labels(FOUR, 0, 4, 0, octets(0), octets(4)),
        lambda: grouping.number_labels(FOUR, 0, 4, 0, octets(2), octets(3)),
    ],
    "add_by_group": [
        lambda: grouping.add_by_group(octets(4), None, THREE, reals(2, 1)),
        lambda: grouping.add_by_group(octets(4), octets(3), None, reals(2, 1)),
        lambda: grouping.add_by_group(octets(4), None, None, reals(0, 1)),
        lambda: grouping.add_by_group(octets(4), None, None, reals(1, 0)),
    ],
    "count_at_threshold": [
        lambda: grouping.count_at_threshold(ROWS, 1, octets(4), 0, reals(1, 4)),
        lambda: grouping.count_at_threshold(ROWS, 0, octets(4), 0, reals(1, 3)),
        lambda: grouping.count_at_threshold(ROWS, 0, octets(4), 0, reals(0, 4)),
    ],
    "count_by_group": [
        lambda: grouping.count_by_group(FOUR, THREE, FOUR, None, reals(1, 8)),
        lambda: grouping.count_by_group(FOUR, FOUR, THREE, None, reals(1, 8)),
        lambda: grouping.count_by_group(FOUR, FOUR, FOUR, THREE, reals(1, 8)),
        lambda: grouping.count_by_group(FOUR, FOUR, FOUR, None, reals(1, 3)),
    ],
    "spread_groups": [
        lambda: grouping.spread_groups(reals(2, 8), reals(4, 1, 2)),
        lambda: grouping.spread_groups(reals(2, 8), reals(4, 2, 3)),
    ],
    "write_marks": [lambda: indicators.write_marks(FOUR, 0, 4, None, octets(3))],
    "count_by_label": [
        lambda: indicators.count_by_label(MARKS, MARKS, reals(4), ints(3), reals(1, 3, 6))
    ],
    "count_by_row": [lambda: indicators.count_by_row(MARKS, MARKS, ints(1, 1))],
    "count_unweighted": [lambda: indicators.count_unweighted(MARKS, MARKS, ints(2, 4))],
    "sum_points": [lambda: integrals.sum_points(reals(4), reals(3), 1, 1, False, 1, reals(SUMS))],
    "finish_areas": [lambda: integrals.finish_areas(reals(1, SUMS - 1), 1, 1, False)],
    "sum_squared_errors": [lambda: integrals.sum_squared_errors(reals(4), reals(4), reals(4), 1)],
    "twice_discordant": [lambda: integrals.twice_discordant(reals(1, 1), 1, 1, 1, 1, False, 1)],
    "Ladders": [
        lambda: Ladders(ENTRIES, 1, 4, [1, 1, 1]),
        lambda: Ladders(ENTRIES, 0, 3, [1, 1]),
        lambda: Ladders(ENTRIES, 0, 3, [1, -1, 1]),
    ],
    "Ladders.count": [
        lambda: LADDERS.count(0, 5, 8, reals(LADDERS.places)),
        lambda: LADDERS.count(0, 4, 8, reals(LADDERS.places - 1)),
        lambda: LADDERS.count(0, 4, 8, reals(LADDERS.places), ints(LADDERS.places - 1)),
    ],
    "Ladders.thresholds": [lambda: LADDERS.thresholds(reals(LADDERS.places), ints(1), float)],
    "Ladders.count_wrong_pairs": [lambda: LADDERS.count_wrong_pairs(0, 4, 8, ints(3, 2))],
    "Ladders.sweep": [lambda: LADDERS.sweep(reals(LADDERS.places), 1, reals(3, 3))],
    "Lane": [lambda: lane(capacity=-1)],
    "Lane.scatter": [
        lambda: lane(capacity=3).scatter(ROWS, 0, 4),
        lambda: lane(capacity=9).scatter(ROWS, 0, 5),
        lambda: lane().scatter(WEIGHTED, 0, 4),
    ],
    "row_areas": [
        lambda: rankings.row_areas(MARKS, ints(4, 2), 0, reals(4)),
        lambda: rankings.row_areas(MARKS, ints(4, 3), AREAS, reals(4)),
    ],
    "misordered_shares": [lambda: rankings.misordered_shares(MARKS, ints(4, 3), reals(3))],
    "coverages": [lambda: rankings.coverages(octets(4, 2), ints(4, 3), reals(4))],
    "discounted_gains": [
        lambda: rankings.discounted_gains(reals(4, 3), ints(4, 3), reals(2), True, reals(4))
    ],
    "Rows": [
        lambda: Rows(ints(4), reals(3), None, 1, 0, None),
        lambda: Rows(ints(4), reals(4), reals(3), 1, 0, None),
    ],
    "Rows.check": [lambda: ROWS.check(0, 5), lambda: ROWS.check(0, 3, octets(3))],
    "Rows.collect": [
        lambda: ROWS.collect(0, 4, 1, octets(32), octets(4), None),
        lambda: ROWS.collect(0, 4, 0, octets(31), octets(4), None),
        lambda: WEIGHTED.collect(0, 4, 0, octets(32), octets(4), reals(3)),
    ],
    "Rows.store_scores": [lambda: ROWS.store_scores(ints(4), octets(31))],
    "survey": [
        lambda: rowscan.survey(MATRIX, 0, 5, None, None, False),
        lambda: rowscan.survey(MATRIX, 0, 4, None, codes(3), False),
    ],
    "softmax": [lambda: rowscan.softmax(MATRIX, 0, 4, codes(4), reals(4, 3))],
    "classes_ahead": [lambda: rowscan.classes_ahead(MATRIX, THREE)],
    "squared_errors": [lambda: rowscan.squared_errors(MATRIX, THREE)],
    "scores_of_classes": [lambda: rowscan.scores_of_classes(MATRIX, THREE)],
    "label_range": [lambda: scanning.label_range(FOUR, -1, 2)],
    "find_other_label": [lambda: scanning.find_other_label(FOUR, 0, 5, [])],
    "real_range": [lambda: scanning.real_range(FOUR, 3, 2)],
    "adjacent_segments": [
        lambda: gathering.adjacent_segments(ROWS, [], None),
        lambda: gathering.adjacent_segments(ROWS, [0, 3, 2], None),
        lambda: gathering.adjacent_segments(ROWS, [-1, 2], None),
        lambda: gathering.adjacent_segments(ROWS, [0, 5], None),
        lambda: gathering.adjacent_segments(ROWS, [0, 4], THREE),
    ],
    "Stretches": [
        lambda: stretches(size=0),
        lambda: stretches(shift=16),
        lambda: stretches(counts=[[4]]),
        lambda: stretches(counts=[[4, 1]]),
        lambda: stretches(counts=[[5, -1]]),
    ],
    "Stretches.scatter": [
        lambda: stretches().scatter(1, 0, octets(4)),
        lambda: stretches().scatter(0, 1, octets(4)),
        lambda: stretches(grades=THREE).scatter(0, 0, octets(4)),
    ],
    "Stretches.segments": [lambda: stretches().segments(2)],
    "Segments": [lambda: Segments(-1, 4, False, False), lambda: Segments(1, -1, False, False)],
    "Segments.sweep": [
        lambda: SEGMENTS.sweep(9, 1, reals(AREAS, 3), False),
        lambda: SEGMENTS.sweep(9, 1, reals(AREAS - 1, 2), False),
    ],
    "condense_bins": [
        lambda: summing.condense_bins(reals(4), ints(3), 2),
        lambda: summing.condense_bins(reals(4), ints(4), 0),
    ],
    "Direct.write_points": [lambda: Direct(ROWS).write_points(octets(31), reals(4), reals(4))],
    "Buckets": [lambda: Buckets(ROWS, []), lambda: Buckets(ROWS, [lane(), lane()])],
    "Buckets.weigh": [lambda: buckets().weigh(0, SIZE + 1, reals(SIZE, 2))],
    "Buckets.sum_areas": [
        lambda: buckets().sum_areas(0, SIZE, reals(SIZE, 2), 1, 1, 1, reals(SIZE, SUMS)),
        lambda: buckets().sum_areas(0, SIZE, reals(SIZE + 1, 2), 1, 1, 1, reals(SIZE, 1)),
    ],
    "Buckets.write_points": [
        lambda: buckets().write_points(0, SIZE, reals(SIZE + 1, 2), octets(32), reals(3), reals(4))
    ],
    "Buckets.write_order": [
        lambda: buckets().write_order(0, SIZE, ints(4)),
        lambda: buckets(WEIGHTED).write_order(0, SIZE, ints(4)),
        lambda: buckets(NUMBERED).write_order(0, SIZE, ints(3)),
    ],
    "TieTable": [lambda: TieTable(1), lambda: TieTable(18)],
    "TieTable.add": [lambda: TieTable(4).add(ROWS, 0, 5)],
    "Matrix": [lambda: Matrix(reals(4)), lambda: Matrix(reals(4, 0))],
    "copy_columns": [lambda: copy_columns(reals(4, 3), [0, 3])],
    "find_places": [
        lambda: toprows.find_places(SEGMENTS, 0, False, 0),
        lambda: toprows.find_places(Segments(1, 4, True, False), 1, False, 0),
    ],
    "use": [lambda: vector.use("abacus")],
}
REFUSED_OTHERWISE = {
    "Column": (TypeError, lambda: Column(np.zeros(4, complex))),
    "Sorter": (MemoryError, lambda: Sorter(-1, False)),
    "Segments.members": (IndexError, lambda: SEGMENTS.members(2)),
}
# These take every length from the arrays themselves, so they are given ones that are empty or odd.
ACCEPTED = {
    "negate_logs": lambda: classwise.negate_logs(reals(0), 0.1) is None,
    "PairCounter": lambda: concordance.PairCounter(-1) and concordance.PairCounter(2**62),
    "twice_wrong_pairs": lambda: merging.twice_wrong_pairs(ints(0), ints(3)) == 0,
    "plain_numbers": lambda: lists.plain_numbers([[1, 2], [3]]) is None,
    "BucketMap": lambda: BucketMap(ints(0), -5).size == BucketMap(ints(0), 2**62).size,
    "Rows.sample": lambda: (ROWS.sample(ints(0)), ROWS.sample(ints(9))) == (0, 4),
    "sampled_label_range": lambda: scanning.sampled_label_range(FOUR, THREE, 99, None) == (0, 0),
    "score_keys": lambda: scanning.score_keys(Column(np.array([1, np.nan]))) is None,
    "condense": lambda: not summing.condense(reals(0, 0)).any(),
    "Direct": lambda: Direct(Rows(ints(0), reals(0), None, 1, 0, None)).points == 0,
    "Direct.areas": lambda: len(Direct(ROWS).areas(-1)) == integrals.AREA_COUNT,
    "log": lambda: transcendental.log(reals(0, 2)).shape == (0, 2),
    "exp": lambda: transcendental.exp(reals(6)[::-2]).tolist() == [1, 1, 1],
    "expm1": lambda: transcendental.expm1(ints(2)).tolist() == [0, 0],
    "softplus": lambda: transcendental.softplus(reals(0)).size == 0,
}
TESTED_WITH_THE_INTERVALS = {"placements", "resampling", "slopes"}  # in tests/inference


@pytest.mark.parametrize("name", REFUSED)
def test_what_does_not_fit_is_refused(name):
    causes = "fit|differ|outside|room|out of range|negative|positive|no such|no lanes|width|one of"
    for call in REFUSED[name]:
        with pytest.raises(ValueError, match=causes):
            call()


@pytest.mark.parametrize("name", REFUSED_OTHERWISE)
def test_other_refusals(name):
    error, call = REFUSED_OTHERWISE[name]
    with pytest.raises(error):
        call()


@pytest.mark.parametrize("name", ACCEPTED)
def test_odd_input_is_safe_where_no_length_is_trusted(name):
    assert ACCEPTED[name]()


KERNELS = Path(_kernels.__file__).parent
STUBS = sorted(KERNELS.rglob("*.pyi"))


def entry_points(stub):
    """The names in a stub file that take arguments, each with the names of those."""
    for node in ast.parse(stub.read_text()).body:
        if isinstance(node, ast.FunctionDef) and node.args.args:
            yield node.name, [arg.arg for arg in node.args.args]
        for method in node.body if isinstance(node, ast.ClassDef) else ():
            if isinstance(method, ast.FunctionDef) and len(method.args.args) > 1:
                name = f"{node.name}.{method.name}".removesuffix(".__init__")
                yield name, [arg.arg for arg in method.args.args[1:]]


def test_every_entry_point_is_listed():
    found = [
        name
        for stub in STUBS
        if stub.stem not in TESTED_WITH_THE_INTERVALS
        for name, _ in entry_points(stub)
    ]
    assert sorted(found) == sorted([*REFUSED, *REFUSED_OTHERWISE, *ACCEPTED])


@pytest.mark.parametrize("stub", STUBS, ids=lambda stub: stub.stem)
def test_every_parameter_is_documented_as_in_or_out(stub):
    parts = stub.relative_to(KERNELS).with_suffix("").parts
    module = importlib.import_module(".".join([_kernels.__name__, *parts]))
    for name, parameters in entry_points(stub):
        lines = re.findall(r"^ *([\w, ]+): (?:in|out)\b", attrgetter(name)(module).__doc__, re.M)
        assert sorted(", ".join(lines).split(", ")) == sorted(parameters), name


def test_a_group_number_out_of_range_stays_within_the_table():
    seen, places, totals, margins = octets(3), octets(4), reals(3, 1), reals(3, 8)
    grouping.number_labels(WILD, 0, 4, 0, seen, places)
    grouping.add_by_group(np.uint8([0, 9, 1, 1]), np.uint8([0, 0, 0, 1]), None, totals)
    grouping.count_by_group(WILD, FOUR, WILD, None, margins)
    assert (seen.tolist(), places.tolist()) == ([1, 1, 1], [0, 2, 2, 1])
    assert totals.tolist() == [[1], [1], [0]]
    assert margins.any(axis=1).all()


def test_rows_that_change_group_after_they_were_counted_are_noticed():
    assert stretches().scatter(0, 0, octets(4))
    assert not stretches().scatter(0, 0, np.uint8([0, 200, 0, 0]))


def test_ladders_survive_more_positives_and_other_classes_than_they_were_told_of():
    classes = np.array([0, 0, 0, 99, -1] * 200)
    scores = np.arange(3000.0).reshape(-1, 3)
    short = Ladders(Entries(scores, classes, None, None, False), 0, 3, [2, 0, 5])
    counts = np.zeros(short.places)
    assert short.count(0, 1000, 64, counts)
    assert (short.places, counts.sum()) == (5 + 1 + 1, 3 * 600)


def test_a_failed_allocation_is_a_memory_error():
    huge = np.broadcast_to(np.arange(4096.0), (2**36, 4096))
    rows = Rows(huge, huge, None, 1, None, None)
    with pytest.raises(MemoryError):
        lane(rows, rows.size)
    with pytest.raises(MemoryError):
        Direct(rows)
