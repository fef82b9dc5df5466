"""`cupy.cuda.runtime`: the calls of CUDA's runtime that programs use to look at the machine."""

import operator
import os
from typing import Any

from ... import _core
from ..._core import Device
from . import devices, driver
from .devices import get_device_id as getDevice
from .devices import get_local_runtime_version as runtimeGetVersion
from .driver import CUDARuntimeError
from .profiler import start as profilerStart
from .profiler import stop as profilerStop

__all__ = [
    "CUDARuntimeError",
    "deviceCanAccessPeer",
    "deviceGetAttribute",
    "deviceSynchronize",
    "driverGetVersion",
    "getDevice",
    "getDeviceCount",
    "getDeviceProperties",
    "is_hip",
    "memGetInfo",
    "profilerStart",
    "profilerStop",
    "runtimeGetVersion",
    "setDevice",
    "streamSynchronize",
]

is_hip = False
_INVALID_VALUE, _INVALID_DEVICE = 1, 101

# The fields of `cudaDeviceProp` that are not an attribute's name with a small first letter.
_FIELDS = {
    "MaxSharedMemoryPerBlock": "sharedMemPerBlock",
    "TotalConstantMemory": "totalConstMem",
    "MaxPitch": "memPitch",
    "MaxRegistersPerBlock": "regsPerBlock",
    "GpuOverlap": "deviceOverlap",
    "KernelExecTimeout": "kernelExecTimeoutEnabled",
    "EccEnabled": "ECCEnabled",
    "PciBusId": "pciBusID",
    "PciDeviceId": "pciDeviceID",
    "PciDomainId": "pciDomainID",
    "GlobalMemoryBusWidth": "memoryBusWidth",
    "ComputeCapabilityMajor": "major",
    "ComputeCapabilityMinor": "minor",
    "MaxSharedMemoryPerMultiprocessor": "sharedMemPerMultiprocessor",
    "MaxRegistersPerMultiprocessor": "regsPerMultiprocessor",
    "MaxSharedMemoryPerBlockOptin": "sharedMemPerBlockOptin",
    "MaxBlocksPerMultiprocessor": "maxBlocksPerMultiProcessor",
    "MaxPersistingL2CacheSize": "persistingL2CacheMaxSize",
    "MaxAccessPolicyWindowSize": "accessPolicyMaxWindowSize",
    "ReservedSharedMemoryPerBlock": "reservedSharedMemPerBlock",
}


def _on_gpus() -> bool:
    """Found without opening one."""
    return os.environ.get("CGPUARRAY_DEVICE") != "cpu" and _core.device_count() > 0


def _checked(device: Any) -> int:
    number = device.id if isinstance(device, Device) else operator.index(device)
    if not 0 <= number < getDeviceCount():
        raise CUDARuntimeError(_INVALID_DEVICE, f"there is no device {number}")
    return number


def _attributes(number: int) -> dict[str, int]:
    return devices.attributes_of(number) if _on_gpus() else devices.attributes(Device(number))


def getDeviceCount() -> int:
    """Return the number of GPUs; 1 for the cpu device."""
    return _core.device_count() if _on_gpus() else 1


def setDevice(device: int) -> None:
    """Make a device this thread's."""
    Device(_checked(device)).use()


def getDeviceProperties(device: int) -> dict[str, Any]:
    """Return the fields of `cudaDeviceProp`, but for those of textures and surfaces."""
    number = _checked(device)
    if _on_gpus():
        name, total = operator.itemgetter("name", "total_bytes")(_core._gpus()[number])
    else:
        name, total = Device(number).name, Device(number).mem_info[1]
    known = _attributes(number)
    return {
        "name": name.encode(),
        "totalGlobalMem": total,
        "maxThreadsDim": tuple(known.pop(f"MaxBlockDim{axis}") for axis in "XYZ"),
        "maxGridSize": tuple(known.pop(f"MaxGridDim{axis}") for axis in "XYZ"),
        **{_FIELDS.get(key, key[0].lower() + key[1:]): value for key, value in known.items()},
    }


def deviceGetAttribute(attribute: int, device: int) -> int:
    """Return the attribute with a number of `cudaDeviceAttr`."""
    number = _checked(device)
    if _on_gpus():
        return driver.ask("cuDeviceGetAttribute", operator.index(attribute), number)
    known = {devices.ATTRIBUTES[name]: value for name, value in _attributes(number).items()}
    if attribute not in known:
        raise CUDARuntimeError(_INVALID_VALUE, f"the cpu device has no attribute {attribute}")
    return known[attribute]


def deviceCanAccessPeer(device: int, peerDevice: int) -> int:
    """Return 1 if the first GPU can reach the memory of the second, and otherwise 0."""
    pair = _checked(device), _checked(peerDevice)
    return driver.ask("cuDeviceCanAccessPeer", *pair) if _on_gpus() else 0


def driverGetVersion() -> int:
    """Return the CUDA version that the driver supports, as 13000, or 0 if there is none."""
    try:
        return _core._driver_version()
    except RuntimeError:
        return 0


def memGetInfo() -> tuple[int, int]:
    """Return the free and the total bytes of this thread's device, with pending arrays stored."""
    _core._flush()
    return Device().mem_info


def deviceSynchronize() -> None:
    """Wait for all work on this thread's device."""
    Device().synchronize()


def streamSynchronize(stream: int) -> None:
    """Wait for the stream with this handle."""
    (_core.ExternalStream(stream) if stream else _core.Stream.null).synchronize()
