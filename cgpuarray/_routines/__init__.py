"""NumPy's functions, in a folder for each chapter of its reference."""
