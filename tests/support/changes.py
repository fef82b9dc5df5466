"""Every way to change the elements of a matrix of bools or numbers, under either library."""

import threading

import numpy as np

import cgpuarray as cg

_FLIP = cg.ElementwiseKernel("T x", "T y", "y = x == 0;")


def _assign(xp, a):
    a[...] = a[::-1].copy()


def _patch(xp, a):
    a[0, :3] = a[0, :3] == 0


def _scatter(xp, a):
    a[xp.asarray([0, 2])] = a[xp.asarray([2, 0])]


def _upload(xp, a):
    host = np.ones(a.shape, a.dtype)
    a.set(host) if xp is cg else np.copyto(a, host)


def _user_kernel(xp, a):
    _FLIP(a, a) if xp is cg else np.copyto(a, a == 0)


def _library(xp, a):
    xp.matmul(xp.asarray(np.eye(len(a), dtype=a.dtype)[::-1]), a.copy(), out=a)


def _import(xp, a):
    _assign(xp, xp.from_dlpack(a) if xp is cg else a)


def _stream(xp, a):
    if xp is np:
        return _assign(xp, a)
    with cg.cuda.Stream(non_blocking=True):
        return _assign(xp, a)


def _thread(xp, a):
    thread = threading.Thread(target=_assign, args=(xp, a))
    thread.start()
    thread.join()


CHANGES = {
    "assignment": _assign,
    "patch": _patch,
    "scatter": _scatter,
    "upload": _upload,
    "user_kernel": _user_kernel,
    "library": _library,
    "sort": lambda xp, a: a.sort(0),
    "scan": lambda xp, a: xp.maximum.accumulate(a, 1, out=a),
    "bytes": lambda xp, a: a.view("uint8")[0].fill(0),
    "import": _import,
    "stream": _stream,
    "thread": _thread,
}
