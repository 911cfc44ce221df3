"""What a Gaussian model expects in missing cells, and EM for the covariance of an incomplete table."""

from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array

BATCH = 2**22  # entries of covariance matrices that are held at once
MOST_STEPS = 50
SETTLED = 0.05  # EM ends once no correlation moves by this share of its standard error


class Conditional(NamedTuple):
    """The missing cells of each row, given its other cells."""

    offsets: Array  # the table, with each missing cell's expectation
    variances: Array  # of each cell
    spread: Array  # the missing cells' covariances, summed over the rows
    log_dets: Array  # of each row's missing cells' precision


class Patterns:
    """Which cells of a table [row, column] are missing, sorted for conditioning them on the rest.

    The precision of a row's missing cells is a block of the joint one, so a row costs the cube of their
    number, not of its length. Rows that lack the same cells share that work.
    """

    def __init__(self, missing: Array) -> None:
        self.missing = missing
        self.batches = []
        counts = missing.sum(axis=1)
        for count in np.unique(counts[counts > 0]):
            alike = np.flatnonzero(counts == count)
            pieces = min(-(-len(alike) * count**2 // BATCH), len(alike))
            for rows in np.array_split(alike, pieces):
                columns = np.nonzero(missing[rows])[1].reshape(-1, count)
                _, first, pattern = np.unique(as_keys(columns), return_index=True, return_inverse=True)
                self.batches.append((rows, columns, columns[first], pattern))

    def condition(self, offsets: Array, precision: Array, weights: Array | None = None) -> Conditional:
        """`offsets` is the table less its mean, and `weights` weigh the rows in the spread."""
        size, offsets = len(precision), np.where(self.missing, 0, offsets)
        pulls = offsets @ precision
        variances, spread, log_dets = np.zeros(offsets.shape), np.zeros(size * size), np.zeros(len(offsets))
        for rows, columns, distinct, pattern in self.batches:
            cells = (rows[:, None], columns)
            pairs = distinct[:, :, None] * size + distinct[:, None, :]
            blocks = precision.take(pairs)
            covariances = np.linalg.inv(blocks)
            offsets[cells] = -(covariances[pattern] @ pulls[cells][..., None])[..., 0]
            variances[cells] = covariances.diagonal(axis1=1, axis2=2)[pattern]
            log_dets[rows] = np.linalg.slogdet(blocks)[1][pattern]
            totals = np.bincount(pattern, None if weights is None else weights[rows])
            np.add.at(spread, pairs.ravel(), (covariances * totals[:, None, None]).ravel())
        return Conditional(offsets, variances, spread.reshape(size, size), log_dets)


def as_keys(rows: Array) -> Array:
    """Each row as one value, which sorts far faster than `np.unique` does along an axis."""
    return np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}")[:, 0]


class Completed(NamedTuple):
    table: Array  # with each missing cell's expectation
    spread: Array  # what the expected scatter adds to that table's
    mean: Array
    covariance: Array


def complete_by_em(
    table: Array, weights: Array, mean: Array, covariance: Array, prior_rows: float
) -> Completed:
    """EM for a table [row, column] with NaN (Dempster, Laird and Rubin 1977), in units of about 1.

    It starts from this mean and covariance, which also count as `prior_rows` rows, so that the estimate is
    regular however few the rows are.
    """
    patterns, rows = Patterns(np.isnan(table)), weights.sum()
    prior_mean, prior_scatter = mean, prior_rows * covariance
    for _ in range(MOST_STEPS):
        expected = patterns.condition(table - mean, np.linalg.inv(covariance), weights)
        filled = expected.offsets + mean
        mean = (weights @ filled + prior_rows * prior_mean) / (rows + prior_rows)
        centred = (filled - mean) * np.sqrt(weights)[:, None]
        earlier, covariance = (
            covariance,
            (centred.T @ centred + expected.spread + prior_scatter) / (rows + prior_rows),
        )
        if np.abs(covariance - earlier).max() < SETTLED / np.sqrt(rows):
            break
    return Completed(filled, expected.spread, mean, covariance)
