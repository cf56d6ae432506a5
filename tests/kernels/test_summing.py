"""Exact sums against `math.fsum` and fractions."""

import math
from fractions import Fraction

import numpy as np
import pytest

from scoresweep._kernels.sums.summing import condense_bins
from scoresweep._summaries.sums import Sums, exact_bin_sums, exact_products, exact_sum


def total(values):
    return Sums((exact_sum(np.array(values)),)).rounded()[0]


def spread_out(rng, shape, span):
    low = rng.integers(-1100, 1000)
    return np.ldexp(rng.normal(size=shape), rng.integers(low, min(1010, low + span), shape))


@pytest.mark.parametrize("span", [1, 40, 120, 2200])
@pytest.mark.parametrize("labels", [1, 3])
def test_any_cut_gives_the_nearest_float(span, labels):
    rng = np.random.default_rng(span)
    for _ in range(20):
        values = spread_out(rng, (rng.integers(3000), labels), span)
        want = [math.fsum(column) for column in values.T.tolist()]
        pieces = np.split(rng.permutation(values), np.sort(rng.integers(0, 3000, 4)))
        joined = Sums.join(Sums((exact_sum(piece),)) for piece in pieces)
        assert total(values).tolist() == joined.rounded()[0].tolist() == want


@pytest.mark.parametrize(
    ("values", "want"),
    [
        ([], 0),
        ([1e308, 1, -1e308], 1),
        ([1.7e308, 1.7e308], math.inf),
        ([5e-324] * 3, 1.5e-323),
        ([1, 2.0**-53, 2.0**-1000], 1 + 2.0**-52),
        ([2.0**-60] * 1024 + [1] * 1024 + [-1] * 1024, 2.0**-50),
        ([1] * 1024 + [-math.inf], -math.inf),
        ([math.inf, -math.inf], math.nan),
        ([1] * 1024 + [math.nan], math.nan),
    ],
)
def test_the_ends_of_the_range(values, want):
    np.testing.assert_equal(total(values), want)


def test_bins():
    rng = np.random.default_rng(0)
    values, places = spread_out(rng, (5000, 2), 80), rng.integers(0, 4, (5000, 2))
    want = [[math.fsum(values[places[:, j] == i, j]) for j in range(2)] for i in range(5)]
    assert Sums((exact_bin_sums(values, places, 5),)).rounded().tolist() == want


@pytest.mark.parametrize("scale", [5e-324, 1e-300, 2.0**-40, 1, 1e290, 1e304])
@pytest.mark.parametrize("size", [63, 64, 4095])
def test_full_bins_keep_every_bit(scale, size):
    rng = np.random.default_rng(0)
    places = rng.integers(0, 2, size)
    for values in np.full(size, 2 - 2.0**-52), rng.random(size), -(rng.random(size) ** 20):
        values = values * scale
        found = exact_bin_sums(values, places, 2)
        for place in range(2):
            assert math.fsum([*values[places == place], *-found[:, place]]) == 0


@pytest.mark.parametrize("odd", [math.inf, math.nan])
def test_an_unbounded_value_stays_in_its_own_bin(odd):
    found = exact_bin_sums(np.r_[odd, np.ones(99)], np.arange(100) % 2, 2)
    np.testing.assert_equal(found.sum(axis=0), [odd, 50])


def test_bins_check_what_they_trust():
    values = np.array([1.0, 2.0, 4.0])
    assert condense_bins(values, np.array([0, -1, 2**62]), 2).sum(axis=0).tolist() == [1, 6]
    many = np.tile(values, 20), np.tile([0, -1, 2**62], 20)
    assert condense_bins(*many, 2).sum(axis=0).tolist() == [20, 120]
    for places, bins in (np.zeros(2, np.int64), 2), (np.zeros(3, np.int64), 0):
        with pytest.raises(ValueError, match="do not fit"):
            condense_bins(values, places, bins)


@pytest.mark.parametrize("most", [3, 1000, 2**52])
def test_products(most):
    rng = np.random.default_rng(0)
    values, counts = rng.normal(size=200), rng.integers(0, most, 200).astype(float)
    for i, parts in enumerate(zip(*exact_products(values, counts), strict=True)):
        assert sum(map(Fraction, parts)) == Fraction(values[i]) * int(counts[i])
    endless = exact_products(np.full(2, np.inf), np.array([0.0, most - 1]))
    assert np.sum(endless, axis=0).tolist() == [0, np.inf]
