"""Random draws, from the module's functions and from `default_rng` with a seed and without.

All but the unseeded ones are NumPy's numbers here, and in no other library.
"""

from ..case import Case, Suite

LONG = (2**26,)
SHORT = (1000,)
LIKE_A = "a.shape, dtype=xp.float64, device=a.device"


def draw(source: str, expression: str, torch: str, shape: tuple[int, ...] = LONG) -> Case:
    """Make the case of one draw with the shape of `a`."""
    is_whole = expression.startswith(("randint", "integers", "poisson", "permutation"))
    # Only the mean and spread of the last draws are compared, so NumPy need not make them all.
    few = expression.replace("a.shape)", "min(a.size, 2**16))")
    maker = source if source == "xp.random" else "xp.random.default_rng(0)"
    numpy, dtype = f"xp.resize({maker}.{few}, a.shape)", "int64" if is_whole else "float64"
    return Case(f"{source}.{expression}", [shape], dtype, torch=torch, numpy=numpy, random=True)


def common_draws(source: str, shape: tuple[int, ...]) -> list[Case]:
    """Make the cases of uniform, normal and integer draws."""
    integers = f"{'randint' if source == 'xp.random' else 'integers'}(0, 1000, a.shape)"
    return [
        draw(source, "random(a.shape)", f"xp.rand({LIKE_A})", shape),
        draw(source, "standard_normal(a.shape)", f"xp.randn({LIKE_A})", shape),
        draw(source, integers, "xp.randint(0, 1000, a.shape, device=a.device)", shape),
    ]


def filled(value: float) -> str:
    """Spell PyTorch's array of one parameter."""
    return f"a.new_full((), {value}, dtype=xp.float64).expand(a.shape)"


def costly_draws(source: str) -> list[Case]:
    """Make the cases of two rejection samplers."""
    return [
        draw(
            source, "standard_gamma(2.5, a.shape)", f"xp._standard_gamma({filled(2.5)})", (2**24,)
        ),
        draw(source, "poisson(40, a.shape)", f"xp.poisson({filled(40)}).long()", (2**24,)),
    ]


CASES = [
    *common_draws("unseeded", LONG),
    *costly_draws("unseeded"),
    *common_draws("seeded", LONG),
    *costly_draws("seeded"),
    *common_draws("xp.random", LONG),
    draw("xp.random", "permutation(a.shape[0])", "xp.randperm(len(a), device=a.device)", (2**24,)),
    *common_draws("unseeded", SHORT),
    *common_draws("xp.random", SHORT),
]

SUITES = [Suite("random", "Random numbers", CASES)]
