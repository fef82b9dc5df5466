"""Round trips with PyTorch, CuPy and JAX. Importing them is slow, so each has few, long tests."""

import os

import numpy as np
import pytest
from busy import Busy, need_gpu
from helpers import DTYPES, assert_same, counting, sample

import cgpuarray as cg
from cgpuarray.cuda import ExternalStream, Stream

COUNT = 2**18
SPIN_CYCLES = 50_000_000
VIEWS = [lambda a: a, lambda a: a[1:, ::2], lambda a: a.T, lambda a: a[:0], lambda a: a[1, 2, ...]]


def peer(name):
    need_gpu()
    return pytest.importorskip(name)


def share(convert, x):
    """`convert(x)`, which must move nothing between the host and the device."""
    with counting() as moved:
        result = convert(x)
    assert moved["bytes_uploaded"] == moved["bytes_downloaded"] == 0
    return result


def check_round_trips(take, address, dtypes, views):
    for dtype in dtypes:
        host = sample((4, 6), dtype)
        x = cg.array(host)
        whole = share(take, x)
        for view in views:
            for theirs in (share(take, view(x)), view(whole)):
                assert tuple(theirs.shape) == view(host).shape
                for convert in (cg.from_dlpack, cg.asarray):
                    back = share(convert, theirs)
                    assert_same(back, view(host), strides=True)
                    assert not back.size or back.data.ptr == address(theirs) == view(x).data.ptr


def check_order(take, their_stream, delay, ones, download):
    """Each side in turn is slow, on streams that nothing else orders."""
    busy = Busy()
    for ours in (Stream.null, Stream(non_blocking=True)) * 2:
        with ours, their_stream():
            x = cg.zeros(COUNT, "float32")
            cg.evaluate(x)
            busy()
            x += 1
            assert (download(take(x) + 1) == 2).all()

            theirs = ones()
            delay()
            theirs += 1
            assert_same(cg.asarray(theirs) + 1, np.full(COUNT, 3, "float32"))

            # They still read an array of ours that both sides have dropped.
            theirs = take(cg.ones(COUNT, "float32"))
            delay()
            late = theirs + 1
            del theirs
            cg.evaluate(cg.full(COUNT, 7, "float32"))
            assert (download(late) == 2).all()

            # And we still read one of theirs.
            x = cg.asarray(ones())
            busy()
            late = x + 1
            del x
            overwritten = ones()
            overwritten *= 7
            assert_same(late, np.full(COUNT, 2, "float32"))


def check_writes(take):
    x = cg.arange(5000.0)
    before, theirs = x + 1, take(x)
    after = x + 1
    theirs *= 2
    assert_same((x, before, after), (np.arange(5000.0) * 2, *[np.arange(5000.0) + 1] * 2))
    x[:] = x[::-1]
    assert float(theirs[0]) == 9998


def test_pytorch():
    torch = peer("torch")
    if not torch.cuda.is_available():
        pytest.skip("PyTorch was built without CUDA")
    check_round_trips(torch.from_dlpack, torch.Tensor.data_ptr, [*DTYPES, cg.bfloat16], VIEWS)
    assert torch.from_dlpack(cg.ones(2, cg.bfloat16)).dtype == torch.bfloat16
    assert torch.from_dlpack(cg.arange(4).sum()).item() == 6
    assert_same(cg.asarray(torch.arange(3)), np.arange(3))
    check_writes(torch.from_dlpack)
    check_writes(lambda x: torch.as_tensor(x, device="cuda"))
    check_order(
        torch.from_dlpack,
        lambda: torch.cuda.stream(torch.cuda.Stream()),
        lambda: torch.cuda._sleep(SPIN_CYCLES),
        lambda: torch.ones(COUNT, device="cuda"),
        lambda tensor: tensor.cpu().numpy(),
    )

    busy = Busy()
    for _ in range(2):
        with Stream(non_blocking=True):
            x = cg.asarray(np.zeros(COUNT, "float32"))
            busy()
            x += 1
            assert (torch.as_tensor(x, device="cuda") == 1).all().item()

    # On one shared stream, later work needs no further exchange.
    side = torch.cuda.Stream()
    with torch.cuda.stream(side), ExternalStream(side.cuda_stream):
        tensor = torch.ones(COUNT, device="cuda")
        x = cg.asarray(tensor)
        torch.cuda._sleep(SPIN_CYCLES)
        tensor += 1
        x *= 3
        assert (tensor == 6).all().item()


def test_cupy():
    cupy = peer("cupy")
    spin = cupy.RawKernel(
        'extern "C" __global__ void spin(long long n) {'
        " for (long long end = clock64() + n; clock64() < end;) {} }",
        "spin",
    )
    for take in (cupy.from_dlpack, cupy.asarray):
        check_round_trips(take, lambda a: a.data.ptr, DTYPES, [*VIEWS, lambda a: a[::-1, ::-2]])
        check_writes(take)
        check_order(
            take,
            lambda: cupy.cuda.Stream(non_blocking=True),
            lambda: spin((1,), (1,), (SPIN_CYCLES,)),
            lambda: cupy.ones(COUNT, "float32"),
            cupy.asnumpy,
        )
    pair = share(cg.array, [cupy.arange(3), cupy.arange(3)])
    assert_same(cg.add(pair, cupy.arange(3)), np.array([[0, 2, 4]] * 2))


def test_jax():
    # Otherwise JAX takes three quarters of the GPU's memory.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = peer("jax")
    if jax.default_backend() != "gpu":
        pytest.skip("JAX was installed without CUDA")
    jnp = jax.numpy

    # JAX has only dense arrays, and by default none of 64 bits.
    wide = ("int64", "uint64", "float64", "complex128")
    for dtype in [*(each for each in DTYPES if each not in wide), cg.bfloat16]:
        host = sample((4, 6), dtype)
        for view in (lambda a: a, lambda a: a[:0], lambda a: a[0, 0, ...]):
            x = view(cg.array(host))
            theirs = share(jnp.from_dlpack, x)
            assert np.asarray(theirs).tobytes() == view(host).tobytes()
            for convert in (cg.from_dlpack, cg.asarray):
                back = share(convert, theirs)
                assert_same(back, view(host))
                assert not x.size or back.data.ptr == theirs.unsafe_buffer_pointer() == x.data.ptr
    host = sample((4, 6))
    np.testing.assert_array_equal(jnp.from_dlpack(cg.array(host).T), host.T)

    busy = Busy()
    slow = jax.jit(lambda a: jax.lax.fori_loop(0, 2000, lambda _, b: jnp.roll(b, 1) + 1, a))
    for ours in (Stream.null, Stream(non_blocking=True)) * 2:
        with ours:
            x = cg.zeros(COUNT, "float32")
            cg.evaluate(x)
            busy()
            x += 1
            result = cg.asarray(slow(jnp.from_dlpack(x))) + 1
            assert_same(result, np.full(COUNT, 2002, "float32"))
