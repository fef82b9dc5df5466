"""Neural-network operations, as plain functions on arrays. Each has its gradient function."""

# ruff: noqa: F403
from ._conv import *
from ._layer_norm import *
from ._library_conv import *
from ._softmax import *

__all__ = [name for name in dir() if not name.startswith("_")]
