"""What one release offers or stores, every later one must still offer and open."""

import inspect
import io
import pickle
import pkgutil

import numpy as np
import public_api
import pytest
from busy import on_gpu
from helpers import assert_same, run_python, tolerance
from stored_samples import (
    BIT_GENERATORS,
    DATA,
    HOST_ARRAYS,
    PROTOCOLS,
    arrays,
    objects,
    public_code,
)

import cgpuarray as cg
from cgpuarray._base import pickles as _pickles

FOLDERS = [DATA / f"format-{version}" for version in range(1, _pickles.FORMAT + 1)]
each_format = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


@pytest.fixture(scope="module")
def names():
    return public_api.describe()


def test_no_public_name_is_removed_or_changed(names):
    pins = {
        name: line for name, line in public_api.pinned().items() if public_api.is_installed(name)
    }
    assert {name: names.get(name) for name in pins} == pins


def test_every_public_name_is_pinned(names):
    new = sorted(names.keys() - public_api.pinned().keys())
    assert not new, (
        "make these private, or pin them for good with `python tests/support/public_api.py`"
    )


@pytest.mark.parametrize("module", list(public_api.modules()), ids=lambda module: module.__name__)
def test_a_public_module_shows_only_what_it_lists(module):
    # IPython looks for the first, the second needs a package that may be missing, and `import *`
    # must not hide SciPy itself.
    unlisted = {"load_ipython_extension", "dask", "scipy"} if module is cg else set()
    shown = {name for name in [*vars(module), *dir(module)] if not name.startswith("_")}
    assert shown - unlisted == set(module.__all__)


def assert_same_bits(got, want):
    assert_same(got, want)
    assert got.get().tobytes() == want.tobytes()


@each_format
def test_files_open(folder):
    for name, want in HOST_ARRAYS.items():
        assert_same_bits(cg.load(folder / f"{name}.npy"), want)
    for archive in ("arrays.npz", "compressed.npz"):
        with cg.load(folder / archive) as stored:
            assert list(stored) == list(HOST_ARRAYS)
            for name, want in HOST_ARRAYS.items():
                assert_same_bits(stored[name], want)


@pytest.fixture(
    params=[folder / f"protocol-{number}.pickle" for folder in FOLDERS for number in PROTOCOLS],
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
def stored(request):
    return pickle.loads(request.param.read_bytes())


def test_pickled_arrays_open(stored):
    for name, want in HOST_ARRAYS.items():
        assert_same_bits(stored[name], want)
        assert_same(stored["scalars"][name], want[0, 1])
        assert cg.isscalar(stored["scalars"][name])
        assert stored["dtypes"][name] == want.dtype
    x = HOST_ARRAYS["int16"]
    assert_same(stored["fortran"], x.T, strides=True)
    assert_same(
        [stored[name] for name in ("strided", "empty", "0-d")], [x[:, ::-2], x[:0], x[0, 1]]
    )
    assert not cg.isscalar(stored["0-d"])


def test_pickled_generators_go_on_where_they_were(stored):
    fresh = objects()
    if "Philox4x32" not in stored:  # In format 1 every name stood for it, with a key of its own.
        keys = np.random.SeedSequence(7).generate_state(5, np.uint64).tolist()
        for name, key in zip(
            ["PCG64", "PCG64DXSM", "MT19937", "SFC64", "Philox"], keys, strict=True
        ):
            fresh[name].bit_generator.state = {"state": {"key": key, "counter": 3}}
        fresh["RandomState"] = cg.random.RandomState(cg.random.Philox4x32())
        fresh["RandomState"].seed(7)
        fresh["RandomState"].random(3)
    for name in stored.keys() & {*BIT_GENERATORS, "RandomState"}:
        assert str(stored[name]) == str(fresh[name])
        assert_same(stored[name].random(4), fresh[name].random(4).get())
    children = [each["PCG64"].spawn(1)[0].random(4) for each in (stored, fresh)]
    assert_same(children[0], children[1].get())
    x = cg.asarray(np.ones(32))
    dropped = [each["DropoutStates"].forward(None, x, 0.5)[1] for each in (stored, fresh)]
    assert_same(dropped[0], dropped[1].get())


def test_pickled_networks_compute_the_same(stored):
    fresh = objects()
    for name in ("RNN", "GRU", "LSTM"):
        weights = fresh[name].weights.get()
        assert_same(stored[name].weights, weights)
        x = cg.asarray(np.linspace(-1, 1, 8, dtype=weights.dtype).reshape(2, 2, 2))
        assert_same(stored[name](x)[0], fresh[name](x)[0].get(), atol=tolerance(weights.dtype))


def test_other_pickled_objects_work(stored):
    x = cg.asarray([1, -2])
    assert stored["ufuncs"] == [cg.add, cg.special.erf]
    assert stored["device"] is cg.cuda.Device("cpu")
    assert (stored["poly1d"](x).tolist(), stored["poly1d"].variable) == ([3, 9], "t")
    assert_same(stored["vectorize"](x), np.array([1.0, 2.0]))
    assert stored["unique_counts"].counts.tolist() == [1, 2]
    assert stored["ElementwiseKernel"](x).tolist() == [3, -6]
    assert stored["RawKernel"].options == ("-DVALUE=5",)
    if on_gpu():
        out = cg.zeros(4, "int32")
        stored["RawKernel"]((1,), (4,), (out,))
        stored["RawModule"].get_function("fill")((1,), (2,), (out,))
        assert out.tolist() == [6, 6, 5, 5]


def test_a_pickled_object_lacks_no_attribute_of_a_new_one(stored):
    for name, fresh in objects().items():
        if name in stored and hasattr(fresh, "__dict__") and not inspect.isroutine(fresh):
            assert vars(fresh).keys() <= vars(stored[name]).keys(), name


@each_format
def test_pickled_functions_classes_and_methods_open(folder):
    for path, stored in pickle.loads((folder / "code.pickle").read_bytes()).items():
        if public_api.is_installed(path):
            got, want = pickle.loads(stored), pkgutil.resolve_name(path)
            assert inspect.unwrap(got) is inspect.unwrap(want), path


def test_an_old_pickle_opens_in_a_process_that_has_imported_nothing():
    path = str(DATA / "format-1" / "protocol-4.pickle")
    done = run_python(f"import pickle; print(pickle.load(open({path!r}, 'rb'))['poly1d'].order)")
    assert done.stdout == "2\n"


def test_public_code_has_a_public_home():
    assert [path for path, thing in public_code().items() if "._" in thing.__module__] == []


def test_new_pickles_name_only_public_paths():
    paths = set()

    class Reader(pickle.Unpickler):
        def find_class(self, module, name):
            paths.add(f"{module}.{name}")
            return super().find_class(module, name)

    with cg.profile() as profile:
        cg.asarray([1]).get()
    results = [cg.linalg.EigResult(1, 2), cg.mgrid, cg.r_, profile]
    Reader(io.BytesIO(pickle.dumps([arrays(), objects(), public_code(), results]))).load()
    assert "cgpuarray.pickling.load_array" in paths
    assert {path for path in paths if path.startswith("cgpuarray") and "._" in path} == set()


def test_a_pickle_of_a_later_format_is_refused(monkeypatch):
    # These are stored by their names, or by NumPy.
    ours = {k: v for k, v in objects().items() if k not in ("dtypes", "ufuncs", "device")}
    later = _pickles.FORMAT + 1
    with monkeypatch.context() as patch:
        patch.setattr(_pickles, "FORMAT", later)
        pickles = [pickle.dumps(thing) for thing in ours.values()]
    for each in pickles:
        with pytest.raises(pickle.UnpicklingError, match=f"format {later}.*upgrade cgpuarray"):
            pickle.loads(each)
