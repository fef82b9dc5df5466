"""The Dask backend, which registers itself when it is imported."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.array import dispatch
from dask.array.backends import ArrayBackendEntrypoint, array_creation_dispatch
from dask.base import normalize_token
from dask.sizeof import sizeof
from dask.utils import Dispatch, parse_bytes

import cgpuarray as cg

from .. import _core

__all__ = ["local_cluster"]

_to_chunk = Dispatch("to_cgpuarray")
_to_chunk.register((np.ndarray, cg.ndarray), cg.asarray)


def _creation(name: str) -> Any:
    def create(*args: Any, meta: Any = None, **kwargs: Any) -> da.Array:
        numpy_version: Callable[..., da.Array] = getattr(
            array_creation_dispatch.dispatch("numpy"), name
        )
        keyword = "like" if name == "arange" else "meta"
        if kwargs.get(keyword) is None:
            kwargs[keyword] = cg.empty(0) if meta is None else meta
        return numpy_version(*args, **kwargs)

    return staticmethod(create)


class _Backend(ArrayBackendEntrypoint):
    ones, zeros, empty, full, arange = map(_creation, ["ones", "zeros", "empty", "full", "arange"])

    @property
    def RandomState(self) -> type:  # noqa: N802
        return cg.random.RandomState

    @property
    def default_bit_generator(self) -> type:
        return cg.random.PCG64

    @classmethod
    def to_backend_dispatch(cls) -> Dispatch:
        return _to_chunk

    @classmethod
    def to_backend(cls, data: da.Array, **kwargs: Any) -> da.Array:
        if isinstance(data._meta, cg.ndarray):
            return data
        return data.map_blocks(cg.asarray, **kwargs)


def _size(x: cg.ndarray) -> int:
    """Dask asks as each task ends. A pending chunk would hold memory that Dask cannot see."""
    cg.evaluate(x)
    return x.nbytes


def _count_numbers(x: cg.ndarray, **kwargs: Any) -> Any:
    """Dask assigns to a total count unless it is a `numbers.Number`, so that one is fetched."""
    counts = (~cg.isnan(x)).sum(**kwargs)
    return counts.get() if counts.size == 1 else counts


def _token(x: cg.ndarray) -> tuple[Any, ...]:
    return "cgpuarray", normalize_token(x.get())


def _register_serialization() -> None:
    from distributed.protocol import dask_deserialize, dask_serialize

    # As NumPy's frames, which are written to a socket or to disk with no further copy.
    def serialize(x: cg.ndarray) -> Any:
        return dask_serialize.dispatch(np.ndarray)(x.get())

    def deserialize(header: dict[str, Any], frames: list[Any]) -> cg.ndarray:
        return cg.asarray(dask_deserialize.dispatch(np.ndarray)(header, frames))

    dask_serialize.register(cg.ndarray, serialize)
    dask_deserialize.register(cg.ndarray, deserialize)


def _describe(device: Any) -> dict[str, Any]:
    opened = _core.Device(device)
    return {"label": str(opened), "total_bytes": opened.mem_info[1]}


def local_cluster(
    devices: Sequence[str | int] | None = None, memory_limit: int | str | None = None, **kwargs: Any
) -> Any:
    """Start a `distributed` cluster on this machine, with one worker process for each device.

    Parameters
    ----------
    devices : sequence of str or int, optional
        As ``["cuda:0", "cuda:1"]``; a device may come more than once. By default every GPU, or the
        `cpu` device if there is none.
    memory_limit : int or str, optional
        The device memory of each worker, as ``"40 GiB"``; by default its share of all that the
        device has. Dask moves chunks to disk once they take half of it.
    **kwargs
        For `distributed.SpecCluster`.

    Returns
    -------
    distributed.SpecCluster
        Give it to ``distributed.Client``, and close it when done.
    """
    from distributed import Nanny, Scheduler, SpecCluster

    # Opening a GPU here would take some of the memory that is meant for its worker.
    gpus = _core._gpus() if _core.device_count() else []
    known = {key: gpu for n, gpu in enumerate(gpus) for key in (n, gpu["label"])}
    if devices is None:
        devices = range(len(gpus)) or ["cpu"]
    chosen = [known.get(device) or _describe(device) for device in devices]
    if not chosen:
        raise ValueError("a cluster needs at least one device")
    labels = [device["label"] for device in chosen]
    if gpus and not {"cpu", "cuda:0"} & set(labels):
        # Results come to this process's default device, which should not be one that was left out.
        os.environ.setdefault("CGPUARRAY_DEVICE", labels[0])

    # The other thresholds watch the memory of the process, which is not the device's.
    thresholds = {"target": 0.5, "spill": False, "pause": False, "terminate": False}
    settings = {"distributed": {"worker": {"memory": thresholds}}}
    workers = {}
    for number, device in enumerate(chosen):
        share = device["total_bytes"] // labels.count(device["label"])
        limit = parse_bytes(share if memory_limit is None else memory_limit)
        options = {
            "nthreads": 1,
            "host": "127.0.0.1",
            "memory_limit": limit,
            "env": {"CGPUARRAY_DEVICE": device["label"], "CGPUARRAY_MEMORY_LIMIT": str(limit)},
            "config": dask.config.merge(dask.config.config, settings),  # It outlasts a restart.
            "preload": [__name__],
        }
        workers[number] = {"cls": Nanny, "options": options}
    scheduler = {
        "cls": Scheduler,
        "options": {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"},
    }
    with dask.config.set({f"distributed.worker.memory.{k}": v for k, v in thresholds.items()}):
        return SpecCluster(workers, **{"scheduler": scheduler, **kwargs})


da.register_chunk_type(cg.ndarray)
array_creation_dispatch.register_backend("cgpuarray", _Backend())
dispatch.concatenate_lookup.register(cg.ndarray, cg.concatenate)
dispatch.tensordot_lookup.register(cg.ndarray, cg.tensordot)
dispatch.einsum_lookup.register(cg.ndarray, cg.einsum)
dispatch.empty_lookup.register(cg.ndarray, cg.empty)
dispatch.nannumel_lookup.register(cg.ndarray, _count_numbers)
dispatch.percentile_lookup.register(cg.ndarray, dispatch.percentile_lookup.dispatch(np.ndarray))
dispatch.to_numpy_dispatch.register(cg.ndarray, cg.asnumpy)
normalize_token.register(cg.ndarray, _token)
sizeof.register(cg.ndarray, _size)
try:
    _register_serialization()
except ImportError:  # Only `distributed` sends chunks anywhere.
    pass
