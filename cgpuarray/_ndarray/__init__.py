"""The parts of the array and ufunc types that are written in Python."""
