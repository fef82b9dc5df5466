"""The object behind `ndarray.flags`."""

from .. import _core

_NAMES = ("C_CONTIGUOUS", "F_CONTIGUOUS", "OWNDATA", "WRITEABLE", "ALIGNED", "WRITEBACKIFCOPY")
_COMPOUND = ("FNC", "FORC", "BEHAVED", "CARRAY", "FARRAY")
_KEYS = {name: name.lower() for name in (*_NAMES, "CONTIGUOUS", "FORTRAN", *_COMPOUND)} | {
    "C": "c_contiguous",
    "F": "f_contiguous",
    "O": "owndata",
    "W": "writeable",
    "A": "aligned",
    "B": "behaved",
    "CA": "carray",
    "FA": "farray",
    "X": "writebackifcopy",
}


class Flags:
    """How an array lies in memory, by attribute or by NumPy's keys. Only `writeable` can be set."""

    __slots__ = ("_array",)

    writebackifcopy = False

    def __init__(self, array: _core.ndarray) -> None:
        self._array = array

    @property
    def c_contiguous(self) -> bool:
        """Whether the elements lie side by side, the last index changing fastest."""
        return _core._flags(self._array)[0]

    @property
    def f_contiguous(self) -> bool:
        """Whether the elements lie side by side, the first index changing fastest."""
        return _core._flags(self._array)[1]

    contiguous = c_contiguous
    fortran = f_contiguous

    @property
    def writeable(self) -> bool:
        """Whether elements can be assigned."""
        return _core._flags(self._array)[2]

    @writeable.setter
    def writeable(self, value: bool) -> None:
        self._array.setflags(write=bool(value))

    @property
    def owndata(self) -> bool:
        """Whether the array is not a view of another."""
        return _core._flags(self._array)[3]

    @property
    def aligned(self) -> bool:
        """Whether every element lies at an address that suits its dtype."""
        return _core._flags(self._array)[4]

    @property
    def fnc(self) -> bool:
        """Whether the array is contiguous in Fortran order only."""
        return self.f_contiguous and not self.c_contiguous

    @property
    def forc(self) -> bool:
        """Whether the array is contiguous in either order."""
        return self.f_contiguous or self.c_contiguous

    @property
    def behaved(self) -> bool:
        """Whether the array is aligned and writeable."""
        return self.aligned and self.writeable

    @property
    def carray(self) -> bool:
        """Whether the array is behaved, and contiguous in C order."""
        return self.behaved and self.c_contiguous

    @property
    def farray(self) -> bool:
        """Whether the array is behaved, and contiguous in Fortran order only."""
        return self.behaved and self.fnc

    def __getitem__(self, key: str) -> bool:
        return bool(getattr(self, _KEYS[key]))

    def __setitem__(self, key: str, value: bool) -> None:
        if _KEYS[key] != "writeable":
            raise KeyError(f"the flag {key} cannot be set")
        self.writeable = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Flags) and _core._flags(self._array) == _core._flags(other._array)

    def __repr__(self) -> str:
        return "".join(f"  {name} : {self[name]}\n" for name in _NAMES)
