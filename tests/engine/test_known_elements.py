"""The host keeps the elements of a small array that it made, until anything writes to them."""

import numpy as np
import pytest
from changes import CHANGES
from helpers import DTYPES, assert_same, compare, counting, sample

import cgpuarray as cg

TABLE = np.arange(12.0).reshape(3, 4)[::-1] % 5


@pytest.fixture(autouse=True)
def _fused():
    with cg.fusion(True):
        yield


def elements(a):
    return [a[index].item() for index in np.ndindex(a.shape)]


@pytest.mark.parametrize("dtype", DTYPES)
def test_reading_costs_nothing(dtype):
    host = sample((3, 4), dtype)
    x = cg.asarray(host)
    with counting() as moved:
        assert elements(x.T[::-1]) == elements(host.T[::-1])
        assert_same(x[1:], host[1:])
    assert moved["launches"] == moved["bytes_downloaded"] == 0


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "int64", "uint64"])
@pytest.mark.parametrize(
    "formula",
    [
        lambda xp, a: a * a + 100,
        lambda xp, a: -a - a[::-1],
        lambda xp, a: a[:, None] * a,
        lambda xp, a: a.astype("int16") * 300,
        lambda xp, a: a.astype("uint8").astype("int64"),
        lambda xp, a: xp.arange(4).astype(a.dtype) - a,
    ],
)
def test_integers_wrap_on_the_host_as_on_the_device(formula, dtype):
    host = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max, 100, 3], dtype)
    want, result = formula(np, host), formula(cg, cg.asarray(host))
    before = cg.stats()["launches"]
    assert elements(result) == elements(want)
    assert cg.stats()["launches"] == before
    assert_same(result, want)


@pytest.mark.parametrize(
    "formula",
    [
        lambda a: a.astype("float32"),
        lambda a: a.astype(bool),
        lambda a: a.astype(bool) + a.astype(bool),
        lambda a: (a + 1).view("int8"),
        lambda a: a.view("uint8").view(bool).astype("int32"),
        lambda a: a.view("uint8")[1:-3].view("int32") + 1,
        lambda a: a * 0.5,
    ],
)
def test_other_formulas_give_the_devices_elements(formula):
    host = np.array([256, -1, 0, 2**24 + 1], "int32")
    assert elements(formula(cg.asarray(host))) == elements(formula(host))


def test_the_hosts_array_may_change_afterwards():
    host = TABLE.copy()
    x = cg.asarray(host)
    host[...] = -1
    x.get()[...] = -2
    assert elements(x) == elements(TABLE)


@pytest.mark.parametrize("evaluated", [False, True])
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_reaches_later_reads_and_no_earlier_ones(change, evaluated):
    def scenario(xp, a):
        before = [a[0, 0], a[2, 1], a.copy()]
        CHANGES[change](xp, a)
        if evaluated and xp is cg:
            cg.evaluate(a)
        return [*before, xp.asarray(elements(a)), a[0, 0] * a, a]

    compare(scenario, TABLE)


def test_memory_that_a_result_takes_over_is_not_known():
    x = cg.asarray(TABLE)
    for turn in range(1, 4):
        x = x + 0.5
        cg.evaluate(x)
        assert elements(x) == elements(TABLE + turn / 2)


def test_a_transform_into_a_known_array_is_seen():
    x = cg.asarray(np.ones(4, "complex128"))
    cg.fft.fft(x, out=x)
    assert elements(x) == [4, 0, 0, 0]


def test_an_upload_of_a_download_that_is_under_way_is_known_as_it_arrives():
    with cg.cuda.Stream(non_blocking=True):
        again = cg.array(cg.sort(cg.arange(5000)[::-1])[:4].get(blocking=False))
    assert elements(again) == [0, 1, 2, 3]


def test_a_known_array_with_a_fault_still_raises():
    exponents = cg.asarray(np.array([1, -1]).view(float)).view(int)
    spoiled = cg.asarray([2, 3]) ** exponents
    for result in (spoiled, (spoiled * 0 + cg.asarray([1, 2]))[0]):
        with pytest.raises(ValueError, match="negative"):
            result.tolist()
