"""Properties that every metric has."""

import inspect

import numpy as np
import pytest

import scoresweep as ss
from tests.metrics.catalogue import CATALOGUE, OURS_ALONE, assert_same, valid_calls

pytestmark = pytest.mark.parametrize("name", [*CATALOGUE, *OURS_ALONE])


def unaligned(array):
    moved = np.zeros(array.nbytes + 1, "u1")[1:].view(array.dtype).reshape(array.shape)
    moved[...] = array
    return moved


LAYOUTS = [
    unaligned,
    np.asfortranarray,
    lambda array: array.tolist() if array.dtype != "f4" else array,
    lambda array: array.astype(array.dtype.newbyteorder()),
    lambda array: np.repeat(array[::-1], 2, axis=0)[::-2],
]


def test_layout_does_not_matter(name):
    for metric, first, second, options in valid_calls(name):
        weights = np.arange(len(first)) % 3 + 0.5
        want = metric(first, second, sample_weight=weights, **options)
        for layout in LAYOUTS:
            got = metric(layout(first), layout(second), sample_weight=layout(weights), **options)
            assert_same(got, want, rtol=0)


def test_inputs_are_left_untouched(name):
    for metric, first, second, options in valid_calls(name):
        arrays = first, second, np.arange(len(first)) + 1.0
        before = [array.tobytes() for array in arrays]
        result = metric(first, second, sample_weight=arrays[2], **options)
        assert [array.tobytes() for array in arrays] == before
        for array in arrays:
            array.flags.writeable = False
        assert_same(metric(first, second, sample_weight=arrays[2], **options), result, rtol=0)


def test_row_order_does_not_matter(name):
    for metric, first, second, options in valid_calls(name):
        order = np.random.default_rng(1).permutation(len(first))
        assert_same(
            metric(first[order], second[order], **options), metric(first, second, **options)
        )


def test_whole_weights_equal_repeated_rows(name):
    for metric, first, second, options in valid_calls(name):
        times = np.random.default_rng(1).integers(0, 4, len(first))
        if name == "classification_report":
            options["output_dict"] = True
        repeated = np.repeat(first, times, axis=0), np.repeat(second, times, axis=0)
        ones = np.ones(times.sum(), int)
        want = metric(*repeated, sample_weight=ones, **options)
        assert_same(metric(first, second, sample_weight=times, **options), want)


def test_many_chunks_equal_the_rows_weighted(name):
    for metric, first, second, options in valid_calls(name):
        if name == "classification_report":
            options["output_dict"] = True
        copies = 1500
        tiled = [np.concatenate([array] * copies) for array in (first, second)]
        want = metric(first, second, sample_weight=np.full(len(first), float(copies)), **options)
        assert_same(metric(*tiled, sample_weight=np.ones(len(tiled[0])), **options), want)


def test_bad_input_is_refused_by_name(name):
    for metric, first, second, options in valid_calls(name):
        ones = np.ones(len(first))

        def with_nan(array):
            array = array.astype(float)
            array[7] = np.nan
            return array

        for arguments, weights, message in [
            ((with_nan(first), second), None, r"(y_true|y1) .*(row 7|nan)"),
            ((first, with_nan(second)), None, r"(y_\w+|y2|pred_decision) .*row 7"),
            ((first, second[1:]), None, "rows|shape"),
            ((first[:0], second[:0]), None, "empty"),
            ((first, second.astype(complex)), None, "complex"),
            ((first, np.stack([second] * 3, -1)[..., None]), None, "shape"),
            ((first, None), None, "must be an array"),
            ((first, second), with_nan(ones), "sample_weight .*row 7"),
            ((first, second), ones[1:], "sample_weight has 59 rows"),
            ((first, second), 0 * ones, "sample_weight adds up to zero"),
            ((first, second), ones * 1e308, "sample_weight adds up to more"),
        ]:
            with pytest.raises((ValueError, TypeError), match=message):
                metric(*arguments, sample_weight=weights, **options)


def test_bad_options_are_refused_by_name(name):
    calls = list(valid_calls(name))
    parameters = list(inspect.signature(getattr(ss, name)).parameters)[2:]
    assert "sample_weight" in parameters
    for option in parameters:
        # With scores, `labels` names the columns of a matrix, and is not read without one.
        matrices = [call for call in calls if option == "labels" and call[2].ndim > call[1].ndim]
        metric, first, second, options = (matrices or calls)[0]
        with pytest.raises((ValueError, TypeError), match=option):
            metric(first, second, **{**options, option: object()})
