"""The continuous distributions of one variable that `Generator` and `RandomState` share."""

import math

from .. import _core
from .._base.arguments import ArrayLike, deliver
from .._core import ndarray
from .._routines.math import ufuncs as uf
from ._drawer import Drawer
from ._parameters import NON_NEGATIVE, POSITIVE, Parameter, Size, corners, real, refuse, size_for


class Continuous(Drawer):
    """Each is composed from the samplers of `_source`, and is deferred as they are."""

    def _uniform(self, low: ArrayLike, high: ArrayLike, size: Size, ordered: bool) -> ndarray:
        low, high = real(low, "low"), real(high, "high")
        width = high - low
        if not (type(width) is float and 0 <= width < math.inf):
            complaint = "high - low range exceeds valid bounds"
            refuse(width - width != 0, complaint, low, high, error=OverflowError)
            if ordered:
                refuse(width < 0, "high - low < 0", low, high)
        return low + width * self._source.draw("uniform64", size_for(size, width))

    def _chisquare(self, df: Parameter, size: Size) -> ndarray:
        return 2 * self._source.draw("gamma", size, df / 2)

    def _noncentral_chisquare(self, df: Parameter, nonc: Parameter, size: Size) -> ndarray:
        return self._chisquare(df + 2 * self._source.draw("poisson", size, nonc / 2), size)

    def beta(self, a: ArrayLike, b: ArrayLike, size: Size = None) -> ndarray:
        """Draw from the beta distribution on [0, 1], with the positive shapes `a` and `b`."""
        a, b = real(a, "a", POSITIVE), real(b, "b", POSITIVE)
        return self._source.draw("beta", size_for(size, a, b), a, b)

    def chisquare(self, df: ArrayLike, size: Size = None) -> ndarray:
        """Draw from the chi-square distribution with `df` degrees of freedom."""
        df = real(df, "df", POSITIVE)
        return self._chisquare(df, size_for(size, df))

    def exponential(self, scale: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """Draw from the exponential distribution whose mean is `scale`."""
        scale = real(scale, "scale", NON_NEGATIVE)
        return scale * self._source.draw("exponential64", size_for(size, scale))

    def f(self, dfnum: ArrayLike, dfden: ArrayLike, size: Size = None) -> ndarray:
        """Draw from Fisher's F distribution, with these degrees of freedom."""
        dfnum, dfden = real(dfnum, "dfnum", POSITIVE), real(dfden, "dfden", POSITIVE)
        size = size_for(size, dfnum, dfden)
        return self._chisquare(dfnum, size) * dfden / (self._chisquare(dfden, size) * dfnum)

    def gamma(self, shape: ArrayLike, scale: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """Draw from the gamma distribution, whose mean is ``shape * scale``."""
        shape, scale = real(shape, "shape", NON_NEGATIVE), real(scale, "scale", NON_NEGATIVE)
        return scale * self._source.draw("gamma", size_for(size, shape, scale), shape)

    def gumbel(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """Draw from Gumbel's distribution of maxima, whose mode is `loc`."""
        loc, scale = real(loc, "loc"), real(scale, "scale", NON_NEGATIVE)
        return loc - scale * uf.log(self._source.draw("exponential64", size_for(size, loc, scale)))

    def laplace(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """Draw from the double exponential distribution, centred on `loc`."""
        loc, scale = real(loc, "loc"), real(scale, "scale", NON_NEGATIVE)
        size = size_for(size, loc, scale)
        up, down = (self._source.draw("exponential64", size) for _ in range(2))
        return loc + scale * (up - down)

    def logistic(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """Draw from the logistic distribution, centred on `loc`."""
        loc, scale = real(loc, "loc"), real(scale, "scale", NON_NEGATIVE)
        odds = uf.expm1(self._source.draw("exponential64", size_for(size, loc, scale)))
        return loc + scale * uf.log(odds)

    def lognormal(
        self, mean: ArrayLike = 0.0, sigma: ArrayLike = 1.0, size: Size = None
    ) -> ndarray:
        """Draw values whose logarithm is normal, with this `mean` and standard deviation."""
        mean, sigma = real(mean, "mean"), real(sigma, "sigma", NON_NEGATIVE)
        return uf.exp(mean + sigma * self._source.draw("normal64", size_for(size, mean, sigma)))

    def noncentral_chisquare(self, df: ArrayLike, nonc: ArrayLike, size: Size = None) -> ndarray:
        """Draw from the chi-square distribution with the noncentrality `nonc`."""
        df, nonc = real(df, "df", POSITIVE), real(nonc, "nonc", NON_NEGATIVE)
        return self._noncentral_chisquare(df, nonc, size_for(size, df, nonc))

    def noncentral_f(
        self, dfnum: ArrayLike, dfden: ArrayLike, nonc: ArrayLike, size: Size = None
    ) -> ndarray:
        """Draw from the F distribution whose numerator has the noncentrality `nonc`."""
        dfnum, dfden = real(dfnum, "dfnum", POSITIVE), real(dfden, "dfden", POSITIVE)
        nonc = real(nonc, "nonc", NON_NEGATIVE)
        size = size_for(size, dfnum, dfden, nonc)
        above = self._noncentral_chisquare(dfnum, nonc, size)
        return above * dfden / (self._chisquare(dfden, size) * dfnum)

    def normal(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """Draw from the normal distribution with mean `loc` and standard deviation `scale`."""
        loc, scale = real(loc, "loc"), real(scale, "scale", NON_NEGATIVE)
        return loc + scale * self._source.draw("normal64", size_for(size, loc, scale))

    def pareto(self, a: ArrayLike, size: Size = None) -> ndarray:
        """Draw from Pareto's distribution of the second kind (Lomax), which starts at 0."""
        a = real(a, "a", POSITIVE)
        return uf.expm1(self._source.draw("exponential64", size_for(size, a)) / a)

    def power(self, a: ArrayLike, size: Size = None) -> ndarray:
        """Draw from [0, 1], with the density ``a * x ** (a - 1)``."""
        a = real(a, "a", POSITIVE)
        return uf.exp(self._source.draw("exponential64", size_for(size, a)) / -a)

    def rayleigh(self, scale: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """Draw from Rayleigh's distribution, whose mode is `scale`."""
        scale = real(scale, "scale", NON_NEGATIVE)
        return scale * uf.sqrt(2 * self._source.draw("exponential64", size_for(size, scale)))

    def standard_cauchy(self, size: Size = None) -> ndarray:
        """Draw from Cauchy's distribution, with quartiles at -1 and 1."""
        return uf.tan(math.pi * (self._source.draw("uniform64", size) - 0.5))

    def standard_t(self, df: ArrayLike, size: Size = None) -> ndarray:
        """Draw from Student's t distribution with `df` degrees of freedom."""
        df = real(df, "df", POSITIVE)
        size = size_for(size, df)
        return self._source.draw("normal64", size) * uf.sqrt(df / self._chisquare(df, size))

    def triangular(
        self, left: ArrayLike, mode: ArrayLike, right: ArrayLike, size: Size = None
    ) -> ndarray:
        """Draw from [left, right], with a density that rises in straight lines to `mode`."""
        left, mode, right = corners(left, mode, right)
        u = self._source.draw("uniform64", size_for(size, left, mode, right))
        width = right - left
        rising = left + uf.sqrt(u * (width * (mode - left)))
        falling = right - uf.sqrt((1 - u) * (width * (right - mode)))
        return deliver(_core.where(u * width <= mode - left, rising, falling), None)

    def vonmises(self, mu: ArrayLike, kappa: ArrayLike, size: Size = None) -> ndarray:
        """Draw angles in [-pi, pi] around `mu`, with the concentration `kappa`."""
        mu, kappa = real(mu, "mu"), real(kappa, "kappa", NON_NEGATIVE)
        angle = mu + self._source.draw("vonmises", size_for(size, mu, kappa), kappa)
        return (angle - math.tau * uf.rint(angle / math.tau)).clip(-math.pi, math.pi)

    def wald(self, mean: ArrayLike, scale: ArrayLike, size: Size = None) -> ndarray:
        """Draw from the inverse Gaussian distribution, whose variance is ``mean**3 / scale``."""
        mean, scale = real(mean, "mean", POSITIVE), real(scale, "scale", POSITIVE)
        size = size_for(size, mean, scale)
        # Michael, Schucany and Haas: choose between the roots mean / ratio and mean * ratio.
        t = uf.square(self._source.draw("normal64", size)) * (mean / scale / 2)
        ratio = 1 + t + uf.sqrt(t) * uf.sqrt(t + 2)
        larger = self._source.draw("uniform64", size) * (1 + ratio) < 1
        return mean * _core.where(larger, ratio, 1 / ratio)

    def weibull(self, a: ArrayLike, size: Size = None) -> ndarray:
        """Draw from Weibull's distribution of shape `a`. A shape of 0 gives 0."""
        a = real(a, "a", NON_NEGATIVE)
        logarithm = uf.log(self._source.draw("exponential64", size_for(size, a))) / a
        return uf.exp(_core.where(a == 0, -math.inf, logarithm))
