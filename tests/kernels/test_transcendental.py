import numpy as np
import pytest

from scoresweep._kernels.sums import transcendental

FUNCTIONS = {
    "log": np.log,
    "exp": np.exp,
    "expm1": np.expm1,
    "softplus": lambda values: np.logaddexp(0, values),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_they_equal_numpys_but_for_the_last_bits(name, instruction_set):
    rng = np.random.default_rng(0)
    sizes = np.r_[np.geomspace(5e-324, 1e308, 3000), rng.random(3000) * 3, rng.random(3000) * 760]
    values = np.r_[sizes, -sizes, 1 + sizes[:1500], 0, 1, np.inf, -np.inf, np.nan]
    with np.errstate(all="ignore"):
        want = FUNCTIONS[name](values)
    found = getattr(transcendental, name)(values)
    np.testing.assert_allclose(found, want, rtol=1e-15, atol=5e-324)


def test_any_shape_and_dtype_is_copied():
    values = np.arange(1, 7, dtype=np.float32).reshape(2, 3).T
    np.testing.assert_allclose(transcendental.log(values), np.log(values.astype(float)))
    assert values[0, 0] == 1
    assert (transcendental.exp(0), transcendental.log([]).shape) == (1, (0,))
