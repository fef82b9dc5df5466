"""Input and output, in NumPy's own formats."""
