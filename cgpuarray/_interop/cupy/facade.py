"""Classes of CuPy's whose constructors differ from ours, while their instances are ours."""

from typing import Any


class Facade(type):
    """The type of a class that names one of ours as `ours`, and whose `__new__` calls that."""

    ours: type

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, cls.ours)

    def __getattr__(cls, name: str) -> Any:
        return getattr(cls.ours, name)
