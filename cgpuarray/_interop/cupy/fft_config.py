"""`cupy.fft.config`: the cache of cuFFT's plans, and callbacks."""

import operator

from ... import _core
from .fft_callbacks import set_cufft_callbacks

__all__ = [
    "clear_plan_cache",
    "get_plan_cache",
    "get_plan_cache_max_memsize",
    "get_plan_cache_size",
    "set_cufft_callbacks",
    "set_plan_cache_max_memsize",
    "set_plan_cache_size",
    "show_plan_cache_info",
]

_MOST_PLANS = 64


def _checked(limit: int) -> int:
    if operator.index(limit) < -1:
        raise ValueError(f"a limit is -1 for none, or else not negative, not {limit}")
    return operator.index(limit)


class PlanCache:
    """The plans that are kept, at most 64 for all devices. The cpu device needs none.

    A plan holds no workspace, so any limit on memory is met.
    """

    def __init__(self) -> None:
        self._size, self._memsize = _MOST_PLANS, -1

    def get_size(self) -> int:
        return self._size

    def set_size(self, size: int) -> None:
        self._size = _checked(size)
        _core._limit_fft_plans(_MOST_PLANS if size < 0 else min(size, _MOST_PLANS))

    def get_memsize(self) -> int:
        return self._memsize

    def set_memsize(self, memsize: int) -> None:
        self._memsize = _checked(memsize)

    def get_curr_size(self) -> int:
        return _core._count_fft_plans()

    def get_curr_memsize(self) -> int:
        return 0

    def clear(self) -> None:
        _core._limit_fft_plans(0)
        self.set_size(self._size)

    def show_info(self) -> None:
        print(self)

    def __repr__(self) -> str:
        return f"cuFFT plan cache: {self.get_curr_size()} of {self._size} plans, and no workspace"


_cache = PlanCache()
clear_plan_cache, show_plan_cache_info = _cache.clear, _cache.show_info
get_plan_cache_size, set_plan_cache_size = _cache.get_size, _cache.set_size
get_plan_cache_max_memsize, set_plan_cache_max_memsize = _cache.get_memsize, _cache.set_memsize


def get_plan_cache() -> PlanCache:
    """Return the cache of plans."""
    return _cache
