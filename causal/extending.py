"""What it takes to write a compiled score or test, beside `causal.Score` and `causal.Test`."""

from causal.independence.seam import independence, invariance
from causal.kernels.jit import implements, inner
from causal.kernels.special import log_chi2_tail, log_normal_tails
from causal.kernels.threads import Crew
from causal.scores.seam import Scorer, add_gains

__all__ = [
    "Crew",
    "Scorer",
    "add_gains",
    "implements",
    "independence",
    "inner",
    "invariance",
    "log_chi2_tail",
    "log_normal_tails",
]
