"""Sources of draws for the rest of the package."""

from typing import Any

import numpy as np

from .. import _core
from ._bit_generators import adopted, counter_for
from ._generator import Generator, default_rng
from ._global_state import get_bit_generator
from ._legacy import NUMPYS_STATE, RandomState
from ._seeded.stream import Stream


def source_for(seed: Any) -> Any:
    """Something for a layer to `draw` from. A seed starts a `Philox4x32`, and a generator moves on.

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


def sharing(host: Any) -> Generator | RandomState:
    """Our generator on the state of NumPy's. It never advises another bit generator."""
    ours: Generator | RandomState
    if isinstance(host, np.random.RandomState):
        ours = RandomState.__new__(RandomState)
        ours._share(host)  # With its spare normal value.
    else:
        ours = Generator(host.bit_generator)
    ours._stream.warns = False
    return ours
