"""Drawing states, by inverting cumulative probabilities."""

import numpy as np

from causal.base.arrays import Array
from causal.kernels.jit import kernel


@kernel
def invert(cumulative: Array, uniforms: Array, numbers: Array) -> bool:
    """Replace the number of each row by the state that is drawn from it. False if there is no such row."""
    for i in range(len(numbers)):
        if np.uint64(numbers[i]) >= np.uint64(len(cumulative)):
            return False
        row, uniform, passed = cumulative[np.uint64(numbers[i])], uniforms[i], 0
        for state in range(len(row) - 1):  # leaving early would be a branch that can't be predicted
            passed += row[state] <= uniform
        numbers[i] = passed
    return True
