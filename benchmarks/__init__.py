"""Times cgpuarray beside CuPy and PyTorch. Run `python -m benchmarks --help`."""
