"""`cupyx.scipy.sparse.linalg`, whose solvers took the relative tolerance as `tol` until CuPy 14."""

from cgpuarray.scipy.sparse import linalg

from .arrays import renaming

__all__ = ["cg", "gmres", "minres"]

cg = renaming(linalg.cg, tol="rtol")
gmres = renaming(linalg.gmres, tol="rtol")
minres = renaming(linalg.minres, tol="rtol")
