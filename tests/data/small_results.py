"""Statements that meet small results whose values may still be on the device.

Each runs several times after PRELUDE, and must give the same under the runner as without it.
"""

import json
import sys
import threading

PRELUDE = """
import copy, ctypes, math, pickle, weakref
import numpy as np
def case(turn):
    h, ints, table = np.ones(4), np.arange(4), np.arange(1024.0)
    view, raw, frozen, bits = h[::-1], memoryview(h), h[:], h.view(np.int64)
    frozen.flags.writeable = False
    box, items, same, r = Box(), [], h, None
    x = np.arange(4096.0).reshape(-1, 4) + turn
    x.sum()
    s, n, v = x.sum(), x.argmax(), x.sum(axis=0)
    h += v
    h[0] = s
    box.held = x.max(axis=0) * 2
    y = x.T * table
"""

STATEMENTS = """
r = type(s), type(n), type(v), type(h), v.flags.owndata, v.base, h is same
r = json.dumps({"s": s, "n": int(n)})
r = f"{s:.1f} {v}"
r = "%d" % n
r = raw[0], raw[1]
r = raw.tolist()
r = bits + 0
r = view * 1
r = frozen * 1
r = frozen[1:].flags.writeable
frozen[0] = s
frozen += v
view += v; r = view.base is h
view[1:3] = v[:2]; r = h
r = v[1:]; r[0] = s; r = r.base is v, v
r = v.T; r += 1; r = v
r = v.reshape(2, 2); r[0] = 0; r = r.base is v, v
r = v.ravel().base is v, v.astype(float, copy=False) is v, v.copy() is v
r = np.add(v, 1, out=view) is view, h
r = np.add(v, 1, view) is view, h
r = np.cumsum(v, out=h) is h, h
r = np.ndarray.sum(v), np.ndarray.sum(x), ints.dot(v), v.dot(ints), ints.clip(0, n)
r = ints.cumsum(out=v) is v, v
t = s; t += 1; r = s, t
t = s; t *= v; r = s, t
r = s / 4, 1 - s, np.float32(2) * s, n // 7, n % 5, -n, abs(-s), s * 1j, 1j * s, divmod(n, 7)
r = s > 3, s == s, v > s, not s, (v > 0).all()
r = "a" if s > 3 else "b"
r = "a" if n - 4095 else "b"
r = s and n
with np.errstate(all="raise"): r = s / (n - n)
r = float(s) + v[0], int(n) * v, (x + s).sum(), v if h[0] > s else h
r = {s: 1}, hash(n)
r = np.divmod(v, 7, h), h
r = np.divmod(v, 7, out=(None, h)), h
z = np.zeros(()); r = np.max(s, out=z), z
z = np.zeros(()); r = np.sum(s, out=z) is z, z
with np.errstate(all="ignore"): r = np.reciprocal(n - n)
r = np.reciprocal(x.argmin()), np.reciprocal(s)
d = {}; d[n] = 1; r = d[4095]
r = [1, 2] * (n - 4093), "ab" * (n - 4093)
r = [5, 6, 7][n - 4094], x[n - 4094], ints[: n - 4093]
r = list(range(n - 4092)), math.sqrt(s), max(s, 3), sum(v), round(s), complex(s)
r = [s, n] == [float(x.sum()), 4095]
r = s in (1, 2), 4095 in [n]
a, b, c, d = v; r = a, d
r = [each for each in v]
r = [i + each for i, each in enumerate(v)], [a * b for a, b in zip(ints, h)]
r = [*v], (lambda *args: args)(*h)
items[:] = v; r = items
items += v.tolist(); r = items
items.append(s); items.append(n); r = np.stack(items), np.array(items)
r = np.concatenate([ints, ints, ints, ints, ints, v])
r = np.sqrt([s, n])
r = np.mean([0.5, s])
r = np.sum([1, 2, 3, 4, n])
r = np.hstack([0.5, [0.5, s]]), np.stack([0.5, s])
r = np.reshape(s, ())
h[0] = v[:1]
f = lambda *a: a if a[1:] else a[0].sum() + a[0].max(); r = f(*map(float, map(f, [x, x, x])))
r = np.where(v > s / 4, v, n), np.clip(x, v[0] / 1024, s).sum(), np.outer(v, h)
r = np.isscalar(s), np.asarray(s).shape, np.zeros(n - 4090), np.linspace(0, n, 4)
r = v + [1, 2, 3, 4], v @ h, (x @ v)[:3], v[[0, 2]], v[ints > 1], v[v > v.min()]
r = np.histogram(x, 4), np.modf(v), np.quantile(x, [0, 1])
r = np.maximum(v, s), np.sqrt(n + 1), np.sum(s), v.max(keepdims=True)
r = x[:3] + v, x[5, 1] + s, x[:3].max(1)
r = x.max(1, keepdims=True); part = r.view(np.ndarray); part += v[0]; r = (r + 1)[:3]
ints[0] = s * np.nan
ints[:] = v; r = ints
ints[1] = n; r = ints
ints += v
r = np.zeros(2, np.int8); r[0] = n
r = n ** (n - 4097)
r = np.ones(2, np.uint8) * v[:2].astype(np.uint8) + 300
v[7] = 1
r = v + h[:3]
r = s[()], s.real, s.shape, v.real is v, v.flat[1], v.item(2), s.item()
s[()] = 1
v.shape = 2, 2; r = v + 1
v.sort(); h.fill(s); r = v, h
r = np.ones(3); r[0] = s; r.resize(5)
table += s; r = table[:2], (x.T * table).sum()
table[0] = 7; np.negative(table, out=table); r = table[:2], (x.T * table).sum()
table.fill(2); r = (x.T * table).sum()
r = pickle.loads(pickle.dumps(h)), copy.copy(v), v.tobytes()
r = ctypes.c_double.from_address(h.ctypes.data).value
r = repr(box), box.doubled, box + 1
r = list(map(np.sum, [x, x])), sorted([x, -x], key=np.sum)[0][0]
r = list(map(lambda a: a.sum() + a.max(), [x, x + 1]))
r = max(x.sum() + k for k in range(3))
r = np.apply_along_axis(lambda row: raw[1], 1, x)[0]
r = sys.gettrace(), sys._getframe().f_trace_opcodes
r = weakref.ref(v); del v; r = r()
Finalized(items, raw); r = items
r = in_thread(raw.tolist)
r = [(v + k)[::-1] for k in range(3)], [v * k + 1 for k in range(3)], [v > k for k in range(3)]
r = x[n - 4094 : np.int8(3)], x[:: n - 3095]
r = [x.sum() + k for k in range(600)][::150]
r = [(x + k).max() for k in range(300)][::99]
""".strip().splitlines()


class Box:
    def __repr__(self):
        return repr(self.held)

    def __add__(self, other):
        return self.held.sum() + other

    @property
    def doubled(self):
        return self.held * 2


class Finalized:
    def __init__(self, items, raw):
        self.items, self.raw = items, raw

    def __del__(self):
        self.items.append(self.raw[0])


def in_thread(function):
    results = []
    thread = threading.Thread(target=lambda: results.append(function()))
    thread.start()
    thread.join()
    return results


def outcomes(statement):
    names = dict(globals())
    attempt = f"    try:\n        {statement}\n    except Exception as error:\n        r = error\n"
    exec(f"{PRELUDE}{attempt}    return r, h, s", names)
    return [repr(names["case"](turn)) for turn in range(3)]


if __name__ == "__main__":
    json.dump({statement: outcomes(statement) for statement in STATEMENTS}, sys.stdout)
