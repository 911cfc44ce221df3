"""A quick multinomial logistic fit, whose probabilities serve as regressors."""

import math

from causal.kernels.jit import Array, inner

SWEEPS = 6
LONGEST_STEP = 2.0


@inner
def fit_softmax(
    values: Array, labels: Array, columns: Array, odds: Array, rows: Array, strata: Array
) -> None:
    """Fill `odds` with the probability of each state in each row, given its stratum and the columns.

    Each sweep takes a damped Newton step for one state and one coefficient at a time, which converges
    quickly since the columns are orthonormal. `rows` and `strata` are scratch, of four lines and two.
    """
    size, total, errors, weights, steps = len(labels), rows[0], rows[1], rows[2], rows[3]
    for i in range(size):
        total[i] = len(odds)
        for state in range(len(odds)):
            odds[state, i] = 1
    for _ in range(SWEEPS):
        for state in range(len(odds)):
            for label in range(strata.shape[1]):
                strata[0, label], strata[1, label] = 0, 0.5
            for i in range(size):
                chance = odds[state, i] / total[i]
                errors[i], weights[i] = (values[i] == state) - chance, abs(chance * (1 - chance))
                strata[0, labels[i]] += errors[i]
                strata[1, labels[i]] += weights[i]
            for i in range(size):
                steps[i] = strata[0, labels[i]] / strata[1, labels[i]]
                errors[i] -= weights[i] * steps[i]
            for j in range(len(columns)):
                column, slope, curvature = columns[j], 0.0, 0.5 / size
                for i in range(size):
                    slope += column[i] * errors[i]
                    curvature += column[i] * column[i] * weights[i]
                for i in range(size):
                    steps[i] += slope / curvature * column[i]
                    errors[i] -= slope / curvature * column[i] * weights[i]
            for i in range(size):
                change = odds[state, i] * math.expm1(min(max(steps[i], -LONGEST_STEP), LONGEST_STEP))
                odds[state, i] += change
                total[i] += change
    for state in range(len(odds)):
        for i in range(size):
            odds[state, i] /= total[i]
