"""`x[mask]` stays pending, and still has the elements that were picked at its line."""

import numpy as np
from helpers import compare


def test_a_selection_that_a_read_passed_over_is_filled_once():
    def scenario(xp, a):
        mask = a > 3
        picked = (a * 2)[mask]
        mask[:] = False
        other = a + 1
        assert int(other.sum()) == 55
        return picked, mask

    compare(scenario, np.arange(10))
