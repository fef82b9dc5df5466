"""einsum and einsum_path."""

import numpy as np
import pytest
from helpers import LAYOUTS, assert_same, compare, compare_errors, counting, sample

import cgpuarray as cg

LENGTHS = {"a": 2, "b": 3, "i": 9, "j": 10, "k": 11, "l": 12, "m": 13, "o": 1, "z": 0, "A": 4}


def operands(subscripts, dtype="float64"):
    terms = subscripts.partition("->")[0].replace("...", "ab").replace(" ", "").split(",")
    return [sample([LENGTHS[x] for x in term], dtype, seed) for seed, term in enumerate(terms)]


def check(subscripts, *arrays, **keywords):
    want = np.einsum(subscripts, *arrays, **keywords)
    error = {"f": 1e-3, "F": 1e-3, "d": 1e-9, "D": 1e-9}.get(want.dtype.char, 0)
    assert_same(cg.einsum(subscripts, *map(cg.asarray, arrays), **keywords), want, atol=error)


@pytest.mark.parametrize(
    "subscripts",
    [
        *"i ji ii ii->i ij-> ij->j iij->ji iji ...i->... i...->...i ...ii bA".split(),
        *"i,i i,j ij,j i,ij ij,ij->ij ij,ij->i ij,ji ij,jk ij,kj->ki ,ij ii,ij->j".split(),
        "ij,kl->ik",
        *"bij,bjk->bik ibj,kjb->ikb ...ij,...jk ...ij,jk ijk,kjl ijkl,lmj->mik ijm,jk->ik".split(),
        *"iab,iba->i iab,ibA->iaA io,ok oij,ojk->oik iz,zk zi,ij iz->i".split(),
        *"i,ij,j ij,jk,kl ij,jk,kl,lm ij,jk,kl,lm,mi ij,ij,ij->j ijk,il,jm,kb".split(),
        "bij,jk,bkl,m->bil",
        " i j , j k -> k i ",
    ],
)
def test_subscripts(subscripts):
    check(subscripts, *operands(subscripts))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint32", "float32", "complex64"])
@pytest.mark.parametrize("subscripts", ["ij->i", "ij,ij->i", "ij,jk"])
def test_dtypes(subscripts, dtype):
    check(subscripts, *operands(subscripts, dtype))


def test_broadcasting():
    a = sample((9, 10), "float64")
    check("ij,ij->i", a, a[:, :1])
    check("ij,jk", a[:, :1], a.T)
    check("ij,ij->ij", a[:1], a[:1])
    check("...j,...j", a[:, None], a)
    check("ij,ij->i", a[:, :0], a[:, :1])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    a = sample((9, 9), "float64")
    compare(lambda xp: xp.einsum("ij,kj,ii->ik", *[LAYOUTS[layout](xp, a)] * 3), atol=1e-12)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("subscripts", ["ij,ij->i", "ij,kj", "ij,kj,k->i", "ij->i"])
def test_halves_round_once(subscripts, dtype):
    dtype = cg.bfloat16 if dtype == "bfloat16" else dtype
    a = (1 + np.arange(5 * 3000).reshape(5, 3000) % 3).astype(dtype)
    arrays = [a, a, np.array([1, -1, 1, -1, 0.5], dtype)][: subscripts.count(",") + 1]
    want = np.einsum(subscripts, *(x.astype(float) for x in arrays)).astype(dtype)
    assert_same(cg.einsum(subscripts, *arrays), want)


def test_one_operand_gives_a_view():
    def scenario(xp, a):
        xp.einsum("ii->i", a)[...] = 7
        xp.einsum("ij->ji", a)[0, 1] = -1
        return a

    compare(scenario, sample((3, 3)))


def test_sum_over_nothing_is_a_copy():
    def scenario(xp, a):
        total = xp.einsum("ij->i", a)
        total += 1
        return a, total

    compare(scenario, sample((3, 1)))


def test_sublists():
    def scenario(xp, a, b):
        return (
            xp.einsum(a, [30, 1], b, [1, 2]),
            xp.einsum(a, [..., 0], b, [0, 1], [1, ...]),
            xp.einsum(a, (np.int8(1), 0)),
        )

    compare(scenario, *operands("ij,jk"), atol=1e-12)


def test_lists_and_scalars():
    compare(lambda xp: xp.einsum("i,,i", [1, 2], 3, np.float32([4, 5])))


@pytest.mark.parametrize(
    "optimize",
    [
        True,
        "greedy",
        "optimal",
        ("greedy", 10),
        ["einsum_path", (1, 2), (0, 1)],
        ["einsum_path", (0, 1, 2)],
    ],
    ids=str,
)
def test_optimize(optimize):
    check("ij,jk,kl", *operands("ij,jk,kl"), optimize=optimize)


def test_path_needs_only_shapes():
    arrays = operands("ij,jk,kl,lm")
    on_device = [cg.asarray(a) for a in arrays]
    with counting() as moved:
        got = cg.einsum_path("ij,jk,kl,lm", *on_device, optimize="optimal")
    assert got == np.einsum_path("ij,jk,kl,lm", *arrays, optimize="optimal")
    assert moved["bytes_downloaded"] == 0


def test_a_chain_is_ordered_without_being_asked():
    """In one loop this would take 10^15 steps."""
    a = np.eye(300, k=1)
    assert_same(cg.einsum("ab,bc,cd,de,ef", *[a] * 5), np.eye(300, k=5))


def test_row_products_are_not_stored():
    a = cg.asarray(sample((50, 40)))
    with cg.fusion(True), counting() as moved:
        cg.evaluate(cg.einsum("ij,ij,ij->i", a, a, a))
    assert moved["launches"] == 1


def test_keywords():
    a, b = operands("ij,jk", "int8")
    check("ij,jk", a, b, dtype="float64")
    check("ij,jk", a * 0.5, b, dtype="int32", casting="unsafe")
    for order in "CFA":
        compare(lambda xp, a, b, o=order: xp.einsum("ij,jk", a, b, order=o), a, b, strides=True)

    def into(xp, a, b):
        out = xp.zeros((9, 11), "int64", order="F")
        assert xp.einsum("ij,jk", a, b, out=out) is out
        return out

    compare(into, a, b)


@pytest.mark.parametrize(
    "scenario",
    [
        *(
            lambda xp, a, s=s: xp.einsum(s, a)
            for s in "i ijk ii i1 i..j ij->k ij->ii ...j->j ij,j ij->i->j ...i...".split()
        ),
        lambda xp, a: xp.einsum(),
        lambda xp, a: xp.einsum("ij"),
        lambda xp, a: xp.einsum("ij,jk", a, a),
        lambda xp, a: xp.einsum("ii", a[:1]),
        lambda xp, a: xp.einsum(a, [0, 52]),
        lambda xp, a: xp.einsum(a, [0, "j"]),
        lambda xp, a: xp.einsum("ij->i", a, dtype="int8"),
        lambda xp, a: xp.einsum("ij->i", a, out=a),
        lambda xp, a: xp.einsum("ij->i", a, order="X"),
        lambda xp, a: xp.einsum("ij->i", a, speed=1),
        lambda xp, a: xp.einsum("ij,ij,ij", a, a, a, optimize=["einsum_path", (0, 1)]),
    ],
)
def test_errors(scenario):
    compare_errors(scenario, sample((2, 3)))
