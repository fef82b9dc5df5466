"""NumPy's streams. NumPy's own objects hold the state, and the device makes the large draws."""
