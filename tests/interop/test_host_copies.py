"""What libraries on the host get of a device array: its values, and never a write that is lost."""

import gc
import hashlib
import io
import sys
import tracemalloc
import weakref

import numpy as np
import pytest
from helpers import counting, sample

import cgpuarray as cg


@pytest.mark.parametrize("shared", [np.asarray, np.asanyarray, lambda x: np.asarray(x, float)])
def test_a_copy_in_place_of_a_view_is_read_only(shared):
    x = cg.zeros(3)
    host = shared(x)
    with pytest.raises(ValueError, match="read-only"):
        host[0] = 1
    with pytest.raises(ValueError, match="WRITEABLE"):
        host.flags.writeable = True
    assert np.may_share_memory(host[1:], x)
    assert not np.may_share_memory(host, cg.zeros(3))
    assert not np.shares_memory(host, x)


@pytest.mark.parametrize(
    "copy", [np.array, cg.asnumpy, cg.ndarray.to_numpy, lambda x: np.asarray(x, "f4")]
)
def test_a_copy_that_was_asked_for_is_writeable(copy):
    x = cg.zeros(3)
    assert copy(x).flags.writeable
    assert copy(x[0]).flags.writeable
    assert not np.may_share_memory(copy(x), x)


def test_numpys_array_copies_once():
    x = cg.asarray(np.ones(100_000))

    def peak(copy):
        tracemalloc.start()
        copy(x)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(np.array) < peak(cg.asnumpy) + x.nbytes / 2
    with pytest.raises(ValueError, match="avoid copy"):
        np.asarray(x, copy=False)


def test_outputs_on_the_host_refuse_a_device_array():
    ndimage = pytest.importorskip("scipy.ndimage")
    with pytest.raises(ValueError, match="read-only"):
        ndimage.gaussian_filter(np.arange(5.0), 1, output=cg.zeros(5))
    for function in (ndimage.label, ndimage.binary_dilation, ndimage.binary_fill_holes):
        with pytest.raises(TypeError, match="cannot write to a device array"):
            function(np.eye(3), output=cg.zeros((3, 3), int))
        np.testing.assert_equal(function(cg.eye(3)), function(np.eye(3)))
    with pytest.raises(TypeError, match="read-write"):
        io.BytesIO(b"1234").readinto(cg.zeros(4, "u1"))
    with pytest.raises(ValueError, match="read-only"):
        cg.frombuffer(bytearray(3), "u1")[0] = 1


@pytest.mark.filterwarnings("ignore:you are shuffling")
@pytest.mark.parametrize("make", [np.random.RandomState, np.random.default_rng])
def test_numpys_shuffle_loses_no_row(make):
    a = np.arange(12.0).reshape(6, 2)
    x, flat = cg.array(a), cg.array(a[:, 0])
    with pytest.raises(TypeError, match="cgpuarray.random"):
        make(3).shuffle(x)
    assert x.tolist() == a.tolist()
    x.__setitem__(0, x[1])
    assert x[0].tolist() == a[1].tolist()
    make(3).shuffle(flat)
    make(3).shuffle(a)
    assert flat.tolist() == a[:, 0].tolist()


def test_numpys_as_strided_sees_the_whole_memory():
    a = np.arange(12.0)
    for window, strides in ((np.s_[5:], (-8, 8)), (np.s_[::2], (16, 24))):
        got, want = (
            np.lib.stride_tricks.as_strided(x[window], (3, 3), strides) for x in (cg.array(a), a)
        )
        np.testing.assert_array_equal(got, want)
    circulant = pytest.importorskip("scipy.linalg").circulant
    np.testing.assert_array_equal(circulant(cg.array(a)), circulant(a))


def test_an_estimator_that_works_on_a_copy_makes_one():
    model = pytest.importorskip("sklearn.cluster").KMeans(2, random_state=0)
    model.fit(cg.array([[0.0], [1], [10], [11]]))
    np.testing.assert_allclose(np.sort(model.cluster_centers_.ravel()), [0.5, 10.5])


def test_scipy_may_use_its_copy_as_scratch():
    scipy = pytest.importorskip("scipy")
    a, matrix = np.array([3.0, 1, 2, 5]), np.eye(4) + 1
    for call in (
        lambda up: scipy.signal.sosfilt(up(scipy.signal.butter(2, 0.3, output="sos")), up(a)),
        lambda up: scipy.fft.fft(up(a + 0j), overwrite_x=True),
        lambda up: scipy.optimize.isotonic_regression(up(a)).x,
        lambda up: scipy.sparse.linalg.gmres(
            scipy.sparse.linalg.LinearOperator((4, 4), lambda v: up(matrix @ v), dtype=float), a
        )[0],
    ):
        np.testing.assert_array_equal(call(cg.array), call(np.array))


def test_pandas_takes_masks_and_owns_its_data():
    pd = pytest.importorskip("pandas")
    mask = cg.array([False, False, True, True])
    series = pd.Series(cg.arange(5.0, 9))
    frame = pd.DataFrame({"a": series})
    for picked in (series.iloc[mask], series[mask], frame[mask].a, frame.loc[mask, "a"]):
        assert list(picked) == [7, 8]
    series.iloc[mask] = 0
    assert list(series) == [5, 6, 0, 0]


def test_consumers_of_bytes():
    a = sample((3, 4), "int16")
    x, file = cg.array(a), io.BytesIO()
    assert bytes(x) == bytes(a)
    assert bytes(x.T[::2]) == bytes(a.T[::2])
    assert memoryview(x).tolist() == a.tolist()
    assert memoryview(x).readonly
    assert hashlib.sha256(x).digest() == hashlib.sha256(a).digest()
    file.write(x)
    assert file.getvalue() == a.tobytes()


@pytest.mark.parametrize("size", [0, 5, 1 << 22])
def test_a_copy_keeps_its_allocator_and_knows_its_origin(size):
    x = cg.zeros(size)
    host = np.asarray(x)
    name = np._core.multiarray.get_handler_name
    assert name(host.base) == name(x.get())
    assert np.may_share_memory(host[::2], x) == (size > 0)
    assert not np.may_share_memory(host.copy(), x)


def test_a_refused_buffer_keeps_no_array_alive():
    def refuse():
        x = cg.zeros(3)
        for _ in range(3):
            np.asarray(x)
            with pytest.raises(BufferError, match="give NumPy"):
                np.frombuffer(x)
        return weakref.ref(x)

    x = refuse()
    gc.collect()
    assert x() is None


def test_a_copy_in_place_of_a_view_leaves_nothing_behind():
    x = cg.zeros(3)
    host, origin = np.asarray(x[1:]), weakref.ref(x)
    assert type(host.base) is np.ndarray
    assert host.base.base is None
    del x
    assert origin() is None
    assert not np.may_share_memory(host, y := cg.zeros(3))
    before = sys.getallocatedblocks()
    for _ in range(1000):
        np.asarray(y)
    assert sys.getallocatedblocks() - before < 100


def test_numpy_and_other_consumers_take_turns():
    a = sample(5, "int16")
    x = cg.array(a)
    for _ in range(3):
        for convert in np.array, lambda x: np.array([x])[0], lambda x: np.array(x, copy=True):
            with counting() as moved:
                assert convert(x + 0).flags.writeable
            assert moved["bytes_downloaded"] == a.nbytes
            assert np.may_share_memory(np.asarray(x), x)
            assert memoryview(x).tolist() == a.tolist()
            assert x.__array_interface__["shape"] == a.shape


@pytest.mark.parametrize("turn", [lambda x: x, lambda x: x[::-1], lambda x: x[..., 0].T])
def test_pillow_takes_an_array(turn):
    image = pytest.importorskip("PIL.Image")
    a = sample((4, 5, 3), "uint8")
    np.testing.assert_array_equal(image.fromarray(turn(cg.array(a))), turn(a))


def test_matplotlib_takes_columns_for_datasets():
    axes = pytest.importorskip("matplotlib.figure").Figure().subplots()
    table = sample((20, 3), "float64")
    x = cg.array(table)
    with counting() as moved:
        np.testing.assert_array_equal(axes.hist(x)[0], axes.hist(table)[0])
    assert moved["launches"] < 5
    assert len(axes.boxplot(x)["boxes"]) == len(axes.violinplot(x)["bodies"]) == 3
    assert [bar.get_width() for bar in axes.barh(cg.arange(3) + 0.5, x[0])] == list(table[0])
    bars = axes.bar(cg.arange(3) + 0.5, x[0])
    assert [(bar.get_x(), bar.get_height()) for bar in bars] == [
        (bar.get_x(), bar.get_height()) for bar in axes.bar(np.arange(3) + 0.5, table[0])
    ]


def test_flags_have_the_compound_keys():
    a = np.ones((2, 3))
    for key in ("BEHAVED", "CARRAY", "CA", "B"):
        assert [cg.array(a).flags[key], cg.array(a).T.flags[key]] == [a.flags[key], a.T.flags[key]]
    assert cg.array(a).T.flags.farray
