# The names that the module takes from the core's table of operations.

from ._core import ufunc

erf: ufunc
erfc: ufunc
erfinv: ufunc
expit: ufunc
gamma: ufunc
gammaln: ufunc
gelu: ufunc
gelu_tanh: ufunc
i0: ufunc
logit: ufunc
ndtr: ufunc
xlogy: ufunc
