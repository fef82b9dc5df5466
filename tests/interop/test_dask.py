"""Dask arrays with our chunks, in one process and on a cluster."""

import os
import signal

import numpy as np
import pytest
from helpers import assert_same, run_python, sample

import cgpuarray as cg

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

MIB = 1 << 20


@pytest.fixture
def _backend():
    with dask.config.set({"array.backend": "cgpuarray"}):
        yield


@pytest.mark.usefixtures("_backend")
def test_the_backend_creates_our_chunks():
    assert_same(da.ones((4, 6), chunks=3).compute(), np.ones((4, 6)))
    assert_same(da.full(5, 2, chunks=2).compute(), np.full(5, 2))
    assert_same(da.arange(7, chunks=3).compute(), np.arange(7))
    assert_same(da.from_array(np.eye(3), chunks=2).to_backend().compute(), np.eye(3))
    for draws in (
        da.random.default_rng(0).random(1000, chunks=300),
        da.random.random(1000, chunks=300),
    ):
        values = draws.compute()
        assert isinstance(values, cg.ndarray)
        assert abs(values.mean() - 0.5) < 0.06


@pytest.mark.parametrize(
    "call",
    [
        lambda x: (x - x.mean(0)) / x.std(0),
        lambda x: np.concatenate([x, x[::-1]]),
        lambda x: np.tensordot(x, x, (0, 0)),
        lambda x: np.einsum("ij,kj->ik", x, x),
        lambda x: x.T @ x,
        lambda x: x.argmax(1),
    ],
)
def test_operations(call):
    host = sample((12, 8), "float64")
    assert_same(call(da.from_array(cg.asarray(host), chunks=4)).compute(), call(host), atol=1e-12)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: da.nanstd(da.where(x > 0.5, np.nan, x)),
        lambda x: da.nanvar(da.where(x > 0.5, np.nan, x)[:, :5], 0, ddof=1),
        lambda x: da.nanmean(da.where(x > 0.5, np.nan, x)),
        lambda x: da.percentile(x[:, 0], [25, 50]),
        lambda x: da.tril(x),
        lambda x: da.arange(5, like=x._meta),
    ],
)
def test_the_backend_gives_what_numpy_chunks_give(call):
    host = sample((12, 8), "float64")
    want = call(da.from_array(host, chunks=4)).compute()
    with dask.config.set({"array.backend": "cgpuarray"}):
        assert_same(call(da.from_array(cg.asarray(host), chunks=4)).compute(), want, atol=1e-12)


def test_sizes_and_tokens():
    from dask.sizeof import sizeof

    x = cg.arange(1000) * 2
    assert sizeof(x) == 8000
    assert dask.base.tokenize(x) == dask.base.tokenize(x.copy()) != dask.base.tokenize(x + 1)


def programs(x, overlap):
    standard = (x - x.mean(0)) / x.std(0)
    smooth = overlap(x, lambda a: (np.roll(a, 1, 0) + a + np.roll(a, -1, 0)) / 3)
    return (standard**3).sum(0), x.T @ x, (smooth * x).sum(0)


@pytest.fixture
def _impatient():
    """Workers would otherwise wait half a minute for the one that was killed."""
    with dask.config.set({"distributed.comm.timeouts.connect": "5s"}):
        yield


@pytest.mark.usefixtures("_impatient")
@pytest.mark.parametrize("kill", [False, True], ids=["whole", "one worker killed"])
def test_a_cluster_works_through_more_than_its_memory(kill):
    distributed = pytest.importorskip("distributed")
    from cgpuarray.dask import local_cluster

    def chunk(block_id=None):
        return np.random.default_rng(block_id[0]).random((rows, 32))

    rows, count, limit = 4096, 96, 24 * MIB  # Chunks of 1 MiB.
    host = np.concatenate([chunk((i,)) for i in range(count)])
    want = programs(host, lambda x, function: function(x))
    device = str(cg.cuda.Device())
    with local_cluster([device] * 2, limit) as cluster, distributed.Client(cluster) as client:
        x = da.map_blocks(chunk, chunks=((rows,) * count, (32,)), meta=np.empty((0, 0)))
        x = x.to_backend("cgpuarray").persist()
        distributed.wait(x)
        spilled = client.run(lambda dask_worker: len(dask_worker.data.slow))
        assert sum(spilled.values()) >= count - 2 * limit // MIB

        lazy = programs(x, lambda x, f: x.map_overlap(f, depth={0: 1}, boundary={0: "periodic"}))
        futures = client.compute(list(lazy))
        if kill:
            victim = next(iter(client.run(os.getpid).values()))
            distributed.wait(futures, return_when="FIRST_COMPLETED")
            os.kill(victim, signal.SIGKILL)
        assert_same(tuple(client.gather(futures)), want, rtol=1e-9, atol=1e-6)


def test_dask_imports_beside_a_finder_of_the_old_kind():
    script = (
        "import sys, cgpuarray\n"
        "class Old:\n"
        "    def find_module(self, name, path=None): pass\n"
        "sys.meta_path.insert(1, Old())\n"
        "import dask.array\n"
        "print('cgpuarray._interop.dask_backend' in sys.modules)"
    )
    assert run_python(script, PYTHONWARNINGS="ignore").stdout.strip() == "True"
