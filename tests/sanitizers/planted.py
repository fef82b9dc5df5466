"""Reads one element beyond an array in a kernel. A sanitizer that lets this pass is not working."""

import cgpuarray as cg

beyond = cg.ElementwiseKernel("raw T x", "T y", "y = (&x[0])[x.size()];")
beyond(cg.asarray([1.0] * 32), cg.empty(1)).get()
