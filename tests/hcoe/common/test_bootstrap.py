import numpy as np
import pytest

from hcoe.common.bootstrap import Bootstrap


@pytest.mark.parametrize("one_by_one", [False, True])
@pytest.mark.parametrize("copies", [1, 20])
def test_copies_within_a_group_do_not_shrink_the_error(copies, one_by_one):
    values = np.random.default_rng(0).normal(size=200)
    repeated = np.repeat(values, copies)
    bootstrap = Bootstrap(np.repeat(np.arange(200), copies), 0, one_by_one=one_by_one)
    share = bootstrap.share(repeated)
    assert share.value == pytest.approx(100 * values.mean())
    assert share.resamples.std() == pytest.approx(100 * values.std() / 200**0.5, 0.1)
    weighted = bootstrap.estimate(lambda weights: {"mean": np.average(repeated, weights=weights)})
    assert weighted["mean"].resamples == pytest.approx(share.resamples)


def test_a_share_of_nothing_is_zero():
    estimate = Bootstrap([1, 2], 0).share([0, 0], [0, 0])
    assert (estimate.value, estimate.interval()) == (0, [0, 0])
