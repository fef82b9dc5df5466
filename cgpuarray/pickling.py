"""The functions that pickles name, and which `pickle.load` calls. Every release keeps them."""

from ._base import homes as _homes
from ._base.pickles import load_array, load_object, load_scalar

__all__ = ["load_array", "load_object", "load_scalar"]

_homes.publish(__name__)
