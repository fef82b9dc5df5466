"""Sources of draws for the layers of `cgpuarray.nn`, which have no numbers of NumPy's to match."""

from typing import Any

from .. import _core
from ._bit_generators import adopted, counter_for
from ._generator import default_rng
from ._global_state import get_bit_generator
from ._legacy import NUMPYS_STATE
from ._seeded.stream import Stream


def source_for(seed: Any) -> Any:
    """Something to `draw` from. A seed starts a `Philox4x32`, and a generator moves on.

    None follows the module-level functions, which give only a key, so that the draws fuse.
    """
    if isinstance(seed, _core._RandomSource | Stream):
        return seed
    if seed is not None:
        return counter_for(seed) if adopted(seed) is None else default_rng(seed)._source
    counter = get_bit_generator()._counter
    if counter is None:
        counter = _core._RandomSource()
        counter.seek(int(NUMPYS_STATE.random_sample() * 2**53), 0)
    return counter
