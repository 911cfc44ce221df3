"""The likelihood of residuals, whatever the shape of their noise."""

import math
from functools import cache

import numpy as np

from causal.base.arrays import Array
from causal.data.regression import standardised
from causal.model.pilot import regress
from causal.model.readings import squashed

ENTROPY_BINS = 24
SCALE_TERMS = 2  # of the polynomial in the mean that gives the logarithm of the spread
SCALE_STEPS = 3
LARGEST_RATIO = 5  # of a residual's size to its spread, so that no single row steers a step


@cache
def bin_quantiles() -> Array:
    """Evenly spaced on the normal scale, so that the bins are finer in the tails, where shapes differ."""
    cuts = np.linspace(-3, 3, ENTROPY_BINS - 1)
    return np.array([0, *(math.erfc(-cut / math.sqrt(2)) / 2 for cut in cuts), 1])


def entropy(values: Array) -> float:
    """The differential entropy of a histogram, summed over the rows: minus a log-likelihood for any shape.

    The bins are fixed by rank, so a monotone transformation changes it by just the log of its Jacobian.
    """
    ordered = np.sort(values)
    edges = np.unique(ordered[np.round(bin_quantiles() * (len(values) - 1)).astype(np.int64)])
    if len(edges) < 2:
        return -math.inf
    mid_ranks = (np.searchsorted(ordered, edges) + np.searchsorted(ordered, edges, "right")) / 2
    shares = np.diff(mid_ranks) / (mid_ranks[-1] - mid_ranks[0])
    overfit = len(shares) / 2
    return len(values) * float(shares @ np.log(np.diff(edges) / shares)) + overfit


def uneven_entropy(residuals: Array, means: Array, cost: float) -> float:
    """The same if the spread follows the mean, with this cost for each of its parameters.

    The spread's logarithm sums to zero, so dividing by it has a Jacobian of 1.
    """
    level = squashed(standardised(means))
    powers = np.array([level ** (k + 1) for k in range(SCALE_TERMS)])
    sizes = np.abs(residuals) + 1e-300
    log_spread = np.zeros(len(sizes))
    for _ in range(SCALE_STEPS):  # Fisher scoring, for sizes with an exponential distribution
        ratios = sizes * np.exp(-log_spread)
        ratios = np.minimum(ratios / ratios.mean(), LARGEST_RATIO)
        log_spread += ratios - regress(ratios, powers)[1] - ratios.mean()
    return entropy(residuals * np.exp(-log_spread)) + SCALE_TERMS * cost
