"""What one stratum's contingency table adds to a test."""

import math

from causal.base.arrays import Array
from causal.kernels.jit import inline

LIKELIHOOD_RATIO, PEARSON, MATCHED_PEARSON = range(3)
STATISTIC, DOF, VARIANCE = range(3)  # the running totals; for a matched test, DOF holds the mean


@inline
def pearson_variance(n: float, rows: int, columns: int, row_sum: float, column_sum: float) -> float:
    """The exact variance of Pearson's statistic given both margins (Haldane 1940; Dawson 1954).

    The sums are of the reciprocals of the non-empty margins.
    """
    if n <= 3:  # only a 2 by 2 table of three rows can vary
        return 1.125 if n == 3 and rows == 2 and columns == 2 else 0.0
    row_skew, column_skew = (n * row_sum - rows**2) / (n - 2), (n * column_sum - columns**2) / (n - 2)
    row_part = (rows - 1) * (n - rows) / (n - 1) - row_skew
    column_part = (columns - 1) * (n - columns) / (n - 1) - column_skew
    return 2 * n / (n - 3) * row_part * column_part + n * n / (n - 1) * row_skew * column_skew


@inline
def add_stratum(method: int, table: Array, height: int, width: int, totals: Array) -> None:
    """Add the table in the corner of `table`, and clear it. Its next row and column take the margins."""
    n = 0.0
    for a in range(height):
        for b in range(width):
            table[a, width] += table[a, b]
            table[height, b] += table[a, b]
        n += table[a, width]
    rows, columns, row_sum, column_sum, statistic = 0, 0, 0.0, 0.0, 0.0
    for b in range(width):
        if table[height, b]:
            columns += 1
            column_sum += 1 / table[height, b]
    for a in range(height):
        if table[a, width]:
            rows += 1
            row_sum += 1 / table[a, width]
        for b in range(width):
            observed = table[a, b]
            if observed:
                ratio = observed * n / (table[a, width] * table[height, b])
                statistic += observed * (2 * math.log(ratio) if method == LIKELIHOOD_RATIO else ratio - 1)
    for a in range(height + 1):
        for b in range(width + 1):
            table[a, b] = 0
    if rows < 2 or columns < 2:
        return
    dof = float((rows - 1) * (columns - 1))
    if method == MATCHED_PEARSON:
        variance = pearson_variance(n, rows, columns, row_sum, column_sum)
        if variance < 1e-9:  # the margins fix the statistic, so it is no evidence
            return
        totals[VARIANCE] += variance
        dof *= n / (n - 1)
    totals[STATISTIC] += statistic
    totals[DOF] += dof
