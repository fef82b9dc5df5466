"""Random draws, through the module-level functions that every library has."""

from ..case import Case, Suite

LONG = (2**26,)
SHORT = (1000,)
LIKE_A = "a.shape, dtype=xp.float64, device=a.device"


def draw(expression: str, torch: str, shape: tuple[int, ...] = LONG) -> Case:
    """Make the case of one draw with the shape of `a`."""
    dtype = "int64" if expression.startswith(("randint", "poisson", "permutation")) else "float64"
    # Only the mean and spread of the last draws are compared, so NumPy need not make them all.
    few = expression.replace("a.shape)", "min(a.size, 2**16))")
    numpy = f"xp.resize(xp.random.{few}, a.shape)"
    return Case(f"xp.random.{expression}", [shape], dtype, torch=torch, numpy=numpy, random=True)


def common_draws(shape: tuple[int, ...]) -> list[Case]:
    """Make the cases of uniform, normal and integer draws."""
    return [
        draw("random(a.shape)", f"xp.rand({LIKE_A})", shape),
        draw("standard_normal(a.shape)", f"xp.randn({LIKE_A})", shape),
        draw("randint(0, 1000, a.shape)", "xp.randint(0, 1000, a.shape, device=a.device)", shape),
    ]


def filled(value: float) -> str:
    """Spell PyTorch's array of one parameter."""
    return f"a.new_full((), {value}, dtype=xp.float64).expand(a.shape)"


CASES = [
    *common_draws(LONG),
    draw("standard_gamma(2.5, a.shape)", f"xp._standard_gamma({filled(2.5)})", (2**24,)),
    draw("poisson(40, a.shape)", f"xp.poisson({filled(40)}).long()", (2**24,)),
    draw("permutation(a.shape[0])", "xp.randperm(len(a), device=a.device)", (2**24,)),
    *common_draws(SHORT),
]

SUITES = [Suite("random", "Random numbers", CASES)]
