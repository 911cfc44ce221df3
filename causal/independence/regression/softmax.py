"""A quick multinomial logistic fit, whose probabilities serve as regressors."""

from causal.base.arrays import Array
from causal.independence.regression.design import RowDesign, dot, sum_by_stratum
from causal.kernels.jit import inline, inner

SWEEPS = 6
LONGEST_STEP = 2.0


@inline
def exp_of_step(step: float) -> float:
    """The eighth power of the series at an eighth of the step: exact to 1e-7, and it vectorises."""
    x = min(max(step, -LONGEST_STEP), LONGEST_STEP) / 8
    root = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
    root *= root
    root *= root
    return root * root


@inner
def fit_softmax(design: RowDesign, columns: Array, odds: Array, scratch: Array) -> None:
    """Fill `odds` with the probability of each of the design's codes, given the stratum and the columns.

    Each sweep takes a damped Newton step for one state and one coefficient at a time, which converges
    quickly since the columns are orthonormal. `scratch` has five rows.
    """
    total, errors, weights, steps, weighted = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    rows, codes, labels = design.counts[0], design.codes, design.labels
    shifts, curvatures = design.sums[0], design.sums[1]
    for state in range(len(odds)):
        for i in range(rows):
            odds[state, i], total[i] = 1, len(odds)
    for turn in range(SWEEPS * len(odds)):
        state = turn % len(odds)
        own = odds[state]
        for i in range(rows):
            probability = own[i] / total[i]
            errors[i], weights[i] = (codes[i] == state) - probability, abs(probability * (1 - probability))
        sum_by_stratum(design, errors, shifts)
        sum_by_stratum(design, weights, curvatures)
        for label in range(design.counts[1]):
            shifts[label] /= curvatures[label] + 0.5
        for i in range(rows):
            steps[i] = shifts[labels[i]]
        for i in range(rows):
            errors[i] -= weights[i] * steps[i]
        for j in range(len(columns)):
            column = columns[j]
            for i in range(rows):
                weighted[i] = column[i] * weights[i]
            slope = dot(column, errors, rows) / (dot(column, weighted, rows) + 0.5 / rows)
            for i in range(rows):
                steps[i] += slope * column[i]
                errors[i] -= slope * weighted[i]
        for i in range(rows):
            change = own[i] * (exp_of_step(steps[i]) - 1)
            own[i] += change
            total[i] += change
    for state in range(len(odds)):
        for i in range(rows):
            odds[state, i] /= total[i]
