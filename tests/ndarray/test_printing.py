"""The text of arrays and numbers, and the floating-point error state, against NumPy."""

import numpy as np
import pytest
from helpers import counting, sample

import cgpuarray as cg

LARGE = sample((50, 70))


def _with_options(xp, a):
    before = xp.get_printoptions()
    xp.set_printoptions(precision=2)
    try:
        with xp.printoptions(edgeitems=1):
            return xp.array2string(a), xp.array_repr(a)
    finally:
        xp.set_printoptions(**before)


@pytest.mark.parametrize(
    "render",
    [
        _with_options,
        lambda xp, a: [xp.array2string(b) for b in (a, a[0, :4], a[:0], a[0, 0, ...])],
        lambda xp, a: xp.array2string(a, 50, 2, True, ", ", "x = ", edgeitems=2, sign="+"),
        lambda xp, a: xp.array2string(a[0], threshold=5, formatter={"all": lambda v: f"{v:.1f}"}),
        lambda xp, a: xp.array2string(a, threshold=a.size, floatmode="fixed", suffix=";"),
        lambda xp, a: [xp.array_repr(b, 40, 3, True) for b in (a, a[0, :9], a[:0])],
        lambda xp, a: [xp.array_str(b, 40, 3) for b in (a, a[0, :9], a[0, 0, ...])],
        lambda xp, a: [xp.format_float_positional(v, pad_left=3) for v in (a[0, 0], 0.1)],
        lambda xp, a: xp.format_float_scientific(a[0, 0], exp_digits=3),
        lambda xp, a: (xp.binary_repr(xp.array(-5), 8), xp.base_repr(xp.array(255), 16)),
    ],
)
def test_text_is_numpys(render):
    assert render(cg, cg.array(LARGE)) == render(np, LARGE)


def test_a_summary_downloads_only_what_it_shows():
    x = cg.array(LARGE)
    with counting() as moved:
        cg.array2string(x, edgeitems=2)
    assert moved["bytes_downloaded"] == 16 * x.itemsize


def test_error_state_governs_the_host():
    with cg.errstate(divide="warn"):
        assert cg.geterr() == np.geterr()
        with pytest.warns(RuntimeWarning):
            cg.float64(1) / 0
        before = cg.seterr(all="ignore")
        assert set(np.geterr().values()) == {"ignore"}
        cg.seterr(**before)
        assert cg.errstate(over="warn")(cg.geterr)() == before | {"over": "warn"}
    assert cg.geterr()["divide"] == "ignore"


@pytest.mark.parametrize("setter", [cg.seterr, cg.errstate])
@pytest.mark.parametrize("mode", ["call", "print", "log"])
def test_modes_that_a_device_cannot_honour_are_refused(setter, mode):
    before = np.geterr()
    with pytest.raises(NotImplementedError, match=f"invalid='{mode}'"):
        setter(invalid=mode)
    assert np.geterr() == before
