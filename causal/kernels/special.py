"""Special functions for kernels.

`log` and `log_gamma` have no branch and no library call, so loops over them vectorise. Tail
probabilities are returned as logarithms, so that strong evidence can still be ranked.
"""

import math

import numpy as np

from causal.kernels.jit import inline, inner

# A variable is a linear function of others if they leave less than this share of its variance.
SINGULAR = 1e-11

LOG_2 = math.log(2)
LOG_2PI = math.log(2 * math.pi)
BITS_OF_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))
BITS_OF_2_TO_52 = int(np.float64(2.0**52).view(np.int64))


@inline
def log(x: float) -> float:
    """The logarithm of a positive number, to rounding error.

    With x = 2^e m and m within a factor of root 2 of one, log m = 2 atanh((m - 1) / (m + 1)).
    """
    bits = np.float64(x).view(np.int64)
    biased = np.int64(np.uint64(bits - BITS_OF_ROOT_HALF + (1023 << 52)) >> np.uint64(52))
    mantissa = np.int64(bits - ((biased - 1023) << 52)).view(np.float64)
    exponent = np.int64(biased | BITS_OF_2_TO_52).view(np.float64) - (2.0**52 + 1023)
    s = (mantissa - 1) / (mantissa + 1)
    t = s * s
    u = t * t
    even = 2 + u * (2 / 5 + u * (2 / 9 + u * (2 / 13 + u * (2 / 17))))
    odd = 2 / 3 + u * (2 / 7 + u * (2 / 11 + u * (2 / 15 + u * (2 / 19))))
    return exponent * LOG_2 + s * (even + t * odd)


@inline
def log_gamma(x: float) -> float:
    """log Γ(x) for positive x, to 1e-11: Stirling's series at x + 6, brought back by Γ(x + 1) = x Γ(x)."""
    z = x + 6
    r = 1 / z
    t = r * r
    series = r * (1 / 12 - t * (1 / 360 - t * (1 / 1260 - t * (1 / 1680 - t * (1 / 1188)))))
    ends = x * (x + 5)  # the six factors x ... x + 5, paired from the outside in
    return (z - 0.5) * log(z) - z + LOG_2PI / 2 + series - log(ends * (ends + 4) * (ends + 6))


@inline
def log_normal_tails(z: float) -> float:
    """log P(|Z| > |z|) for a standard normal Z."""
    x = abs(z) / math.sqrt(2)
    if x < 25:
        return math.log(math.erfc(x))
    return -x * x - math.log(x * math.sqrt(math.pi)) - 0.5 / (x * x)


@inner
def log_chi2_tail(statistic: float, dof: float) -> float:
    """log P(X > statistic) for a chi-square X. With no degrees of freedom, nothing is evidence."""
    if dof <= 0 or statistic <= 0:
        return 0.0
    a, x = dof / 2, statistic / 2
    if a > 1e7:  # Wilson and Hilferty's cube root is normal by now, and the sums below would be long
        z = ((x / a) ** (1 / 3) - 1 + 1 / (9 * a)) * math.sqrt(9 * a)
        beyond = log_normal_tails(z) - LOG_2
        return beyond if z > 0 else math.log1p(-math.exp(beyond))
    log_front = a * math.log(x) - x - math.lgamma(a)
    if x < a + 1:  # the power series of the lower tail
        term = total = 1 / a
        while term > 1e-16 * total:
            a += 1
            term *= x / a
            total += term
        return math.log1p(-math.exp(log_front) * total)
    # Legendre's continued fraction of the upper tail, by Lentz's method.
    b = x + 1 - a
    c, d, fraction = math.inf, 1 / b, 1 / b
    for i in range(1, 100_000):
        b += 2
        d = 1 / (b - i * (i - a) * d)
        c = b - i * (i - a) / c
        fraction *= c * d
        if abs(c * d - 1) < 1e-15:
            break
    return log_front + math.log(fraction)
