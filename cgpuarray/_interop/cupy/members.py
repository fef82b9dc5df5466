"""The methods and properties that CuPy's arrays, devices and pointers have, and ours lack.

Our own functions make those objects, so subclasses would not do. The classes get them when `cupy`
is first imported.
"""

import operator
from typing import Any

import cgpuarray as cg

from . import devices, extras, memory

MEMBERS: dict[type, dict[str, Any]] = {
    cg.ndarray: {
        "toDlpack": lambda self: self.__dlpack__(),
        "scatter_add": extras.scatter_add,
        "scatter_max": extras.scatter_max,
        "scatter_min": extras.scatter_min,
    },
    cg.cuda.Device: {
        "attributes": property(devices.attributes),
        "pci_bus_id": property(devices.pci_bus_id),
        "__int__": lambda self: self.id,
    },
    cg.cuda.Stream: {"device_id": property(operator.attrgetter("device.id"))},
    cg.cuda.MemoryPointer: {
        name: member
        for name, member in vars(memory.PointerMembers).items()
        if callable(member) or isinstance(member, property)
    },
}


def attach() -> None:
    for cls, members in MEMBERS.items():
        for name, member in members.items():
            setattr(cls, name, member)
