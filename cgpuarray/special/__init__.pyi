# Most of the module's names come from the core's table of operations.

from .._core import ufunc
from .._routines.math.convolve_windows import sinc as sinc
from ._composed import factorial as factorial
from ._composed import lambertw as lambertw
from ._composed import multigammaln as multigammaln
from ._composed import polygamma as polygamma
from ._composed import sph_harm_y as sph_harm_y
from ._composed import zeta as zeta
from ._softmax import log_softmax as log_softmax
from ._softmax import logsumexp as logsumexp
from ._softmax import softmax as softmax

beta: ufunc
betainc: ufunc
betaincinv: ufunc
betaln: ufunc
binom: ufunc
boxcox: ufunc
boxcox1p: ufunc
cbrt: ufunc
chdtr: ufunc
chdtrc: ufunc
chdtri: ufunc
cosm1: ufunc
digamma: ufunc
ellipe: ufunc
ellipk: ufunc
ellipkm1: ufunc
entr: ufunc
erf: ufunc
erfc: ufunc
erfcinv: ufunc
erfcx: ufunc
erfinv: ufunc
exp1: ufunc
exp10: ufunc
exp2: ufunc
expi: ufunc
expit: ufunc
expm1: ufunc
expn: ufunc
exprel: ufunc
fdtr: ufunc
fdtrc: ufunc
gamma: ufunc
gammainc: ufunc
gammaincc: ufunc
gammainccinv: ufunc
gammaincinv: ufunc
gammaln: ufunc
gammasgn: ufunc
gelu: ufunc
gelu_tanh: ufunc
huber: ufunc
i0: ufunc
i0e: ufunc
i1: ufunc
i1e: ufunc
inv_boxcox: ufunc
inv_boxcox1p: ufunc
j0: ufunc
j1: ufunc
jv: ufunc
k0: ufunc
k0e: ufunc
k1: ufunc
k1e: ufunc
kl_div: ufunc
log1p: ufunc
log_expit: ufunc
log_ndtr: ufunc
loggamma: ufunc
logit: ufunc
ndtr: ufunc
ndtri: ufunc
pdtr: ufunc
pdtrc: ufunc
poch: ufunc
pseudo_huber: ufunc
psi: ufunc
rel_entr: ufunc
rgamma: ufunc
round: ufunc
sici: ufunc
xlog1py: ufunc
xlogy: ufunc
y0: ufunc
y1: ufunc
yn: ufunc
