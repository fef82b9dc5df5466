"""`cupy.cuda.device`. The cpu device counts as GPU 0, so that CuPy's programs run without one."""

import os

from ... import _core
from ..._core import Device
from ..._runtime import libraries
from . import driver

__all__ = [
    "Device",
    "get_compute_capability",
    "get_device_id",
    "get_local_runtime_version",
    "is_available",
]

# The names of `cudaDeviceAttr`, and their numbers, which the driver shares. Those of textures,
# surfaces and graphics are left out.
ATTRIBUTES = {
    name: first + k
    for first, names in {
        1: """MaxThreadsPerBlock MaxBlockDimX MaxBlockDimY MaxBlockDimZ MaxGridDimX MaxGridDimY
            MaxGridDimZ MaxSharedMemoryPerBlock TotalConstantMemory WarpSize MaxPitch
            MaxRegistersPerBlock ClockRate TextureAlignment GpuOverlap MultiProcessorCount
            KernelExecTimeout Integrated CanMapHostMemory ComputeMode""",
        31: """ConcurrentKernels EccEnabled PciBusId PciDeviceId TccDriver MemoryClockRate
            GlobalMemoryBusWidth L2CacheSize MaxThreadsPerMultiProcessor AsyncEngineCount
            UnifiedAddressing""",
        50: "PciDomainId",
        75: "ComputeCapabilityMajor ComputeCapabilityMinor",
        78: """StreamPrioritiesSupported GlobalL1CacheSupported LocalL1CacheSupported
            MaxSharedMemoryPerMultiprocessor MaxRegistersPerMultiprocessor ManagedMemory
            IsMultiGpuBoard MultiGpuBoardGroupID HostNativeAtomicSupported
            SingleToDoublePrecisionPerfRatio PageableMemoryAccess ConcurrentManagedAccess
            ComputePreemptionSupported CanUseHostPointerForRegisteredMem""",
        95: "CooperativeLaunch",
        97: "MaxSharedMemoryPerBlockOptin CanFlushRemoteWrites HostRegisterSupported",
        106: "MaxBlocksPerMultiprocessor",
        108: "MaxPersistingL2CacheSize MaxAccessPolicyWindowSize",
        111: "ReservedSharedMemoryPerBlock",
        115: "MemoryPoolsSupported",
    }.items()
    for k, name in enumerate(names.split())
}


def is_available() -> bool:
    """Tell whether there is a GPU, or the cpu device was asked for in place of one."""
    return os.environ.get("CGPUARRAY_DEVICE") == "cpu" or _core.device_count() > 0


def get_device_id() -> int:
    """Return the number of this thread's device."""
    return Device().id


def get_compute_capability() -> str:
    """Return that of this thread's device, as '90'."""
    return Device().compute_capability


def get_local_runtime_version() -> int:
    """Return the CUDA version of the libraries in use, as 13000; on the cpu device, 0."""
    if not driver.is_gpu(Device()):
        return 0
    major, minor = map(int, libraries.version("nvrtc").split("."))
    return 1000 * major + 10 * minor


def attributes_of(number: int) -> dict[str, int]:
    """Ask the driver, which opens no context for it."""
    return {name: driver.ask("cuDeviceGetAttribute", k, number) for name, k in ATTRIBUTES.items()}


def attributes(device: Device) -> dict[str, int]:
    """The limits and features of a device. For the cpu device, those that it lacks are 0."""
    if driver.is_gpu(device):
        return attributes_of(device.id)
    return dict.fromkeys(ATTRIBUTES, 0) | {
        "MaxThreadsPerBlock": 1024,
        "MaxBlockDimX": 1024,
        "MaxGridDimX": 2**31 - 1,
        "MaxThreadsPerMultiProcessor": 1024,
        "MultiProcessorCount": len(os.sched_getaffinity(0)),
        "WarpSize": 32,
        "UnifiedAddressing": 1,
        "ManagedMemory": 1,
    }


def pci_bus_id(device: Device) -> str:
    """The device's place on the bus, as '0000:65:00.0'."""
    return "{PciDomainId:04X}:{PciBusId:02X}:{PciDeviceId:02X}.0".format(**attributes(device))
