"""The one meaning of the option `seed`."""

import numpy as np

from causal.base.checks import require_count


def generator(seed: int | None) -> np.random.Generator:
    if seed is not None:
        require_count("seed", seed)
    return np.random.default_rng(seed)
