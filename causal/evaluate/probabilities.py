"""Judging edge probabilities. Each measure takes p[parent, child] and the true DAG's matrix alike."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[Any]
BINS = 10


def expected_shd(probabilities: Matrix, truth: Matrix) -> float:
    """The mean over the posterior's DAGs of the SHD to the true DAG. A reversal counts once."""
    unjoined = (truth == 0) & (truth.T == 0) & ~np.eye(len(truth), dtype=np.bool_)
    return float((1 - probabilities[truth == 1]).sum() + probabilities[unjoined].sum())


def auroc(probabilities: Matrix, truth: Matrix) -> float:
    """The probability that a true arrow outranks a false one. A tie counts half."""
    true, false = counts_by_rank(probabilities, truth)
    pairs = true.sum() * false.sum()
    return float(false @ (true.cumsum() - true / 2) / pairs) if pairs else math.nan


def average_precision(probabilities: Matrix, truth: Matrix) -> float:
    """The mean over true arrows of the precision among all arrows at least as probable."""
    true, false = counts_by_rank(probabilities, truth)
    return float(true @ (true.cumsum() / (true + false).cumsum()) / true.sum()) if true.any() else math.nan


def calibration_error(probabilities: Matrix, truth: Matrix) -> float:
    """The gap between probability and frequency of arrows in ten equal bins, weighted by their counts."""
    forecast, outcome = off_diagonal(probabilities), off_diagonal(truth)
    bins = np.minimum(forecast * BINS, BINS - 1).astype(np.int64)
    return float(np.abs(np.bincount(bins, forecast - outcome)).sum() / len(forecast))


def brier(probabilities: Matrix, truth: Matrix) -> float:
    """The mean squared error of the probability of each possible arrow."""
    return float(np.mean(off_diagonal(probabilities - truth) ** 2))


def off_diagonal(matrix: Matrix) -> Matrix:
    return matrix[~np.eye(len(matrix), dtype=np.bool_)]


def counts_by_rank(probabilities: Matrix, truth: Matrix) -> tuple[Matrix, Matrix]:
    """How many true and false arrows have each distinct probability, from the highest down."""
    _, rank = np.unique(-off_diagonal(probabilities), return_inverse=True)
    true = np.bincount(rank, off_diagonal(truth))
    return true, np.bincount(rank) - true
