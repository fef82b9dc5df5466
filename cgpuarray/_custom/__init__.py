"""Kernels that users write: `ElementwiseKernel`, `RawKernel` and `RawModule`."""
