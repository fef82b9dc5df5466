"""scikit-learn, SciPy, xarray and einops take our arrays, and return ours with NumPy's values."""

import numpy as np
import pytest
from helpers import assert_same, run_python, sample

import cgpuarray as cg

# SciPy reads its switch for the Array API when it is imported, so these get a process of their own.
COMPARE = """
import numpy as np, cgpuarray as cg
rng = np.random.default_rng(0)
x, labels = rng.normal(size=(60, 5)), np.arange(60) % 3
x[:, 0] += labels
for name, call in CALLS.items():
    got, want = call(cg.asarray(x), cg.asarray(labels)), call(x, labels)
    assert isinstance(got, cg.ndarray), (name, type(got))
    np.testing.assert_allclose(got.get(), want, atol=1e-9, err_msg=name, strict=True)
    print(name)
"""

SCIPY = """
from scipy import fft, special, stats
CALLS = {
    "logsumexp": lambda x, _: special.logsumexp(x, axis=1),
    "zscore": lambda x, _: stats.zscore(x),
    "pearsonr": lambda x, _: stats.pearsonr(x[:, 0], x[:, 1]).statistic,
    "fft": lambda x, _: fft.ifft(fft.rfft(x, axis=0)),
}
"""

SKLEARN = """
import sklearn
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
sklearn.set_config(array_api_dispatch=True)
CALLS = {
    "PCA": lambda x, _: PCA(3, svd_solver="full").fit_transform(x),
    "Ridge": lambda x, y: Ridge(solver="svd").fit(x, y * 1.0).predict(x),
    "LDA": lambda x, y: LinearDiscriminantAnalysis().fit(x, y).predict_proba(x),
}
"""


@pytest.mark.parametrize(
    ("package", "calls"), [("scipy", SCIPY), ("sklearn", SKLEARN)], ids=["scipy", "sklearn"]
)
def test_through_the_array_api(package, calls):
    pytest.importorskip(package)
    printed = run_python(calls + COMPARE, SCIPY_ARRAY_API="1").stdout
    assert len(printed.split()) == calls.count("lambda")


@pytest.mark.parametrize(
    "call",
    [
        lambda a: a.mean("time"),
        lambda a: (a - a.mean("place")).std("time"),
        lambda a: a.rolling(time=3).mean(),
        lambda a: a.groupby("season").mean(),
        lambda a: a.where(a > 0).fillna(-1).isel(time=[3, 1]).T,
    ],
)
def test_xarray(call):
    xarray = pytest.importorskip("xarray")
    host = sample((12, 4), "float64")
    host[5, 1] = np.nan
    labels = {"dims": ("time", "place"), "coords": {"season": ("time", np.arange(12) % 4)}}
    got, want = (call(xarray.DataArray(data, **labels)) for data in (cg.asarray(host), host))
    assert_same(got.data, want.data, atol=1e-12)


def test_einops():
    einops = pytest.importorskip("einops")
    host = sample((2, 3, 4))
    for call in (
        lambda x: einops.rearrange(x, "a b (c d) -> c (a d) b", c=2),
        lambda x: einops.reduce(x, "a b c -> c a", "max"),
        lambda x: einops.repeat(x, "a b c -> a r b c", r=2),
    ):
        assert_same(call(cg.asarray(host)), call(host))


def test_einops_may_be_imported_first():
    pytest.importorskip("einops")
    source = "import einops, cgpuarray as cg; print(einops.rearrange(cg.eye(2), 'a b -> (a b)'))"
    assert run_python(source).stdout.strip() == "[1. 0. 0. 1.]"
