"""Array creation: ranges, grids, and diagonal and triangular matrices."""
