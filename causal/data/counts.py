"""Categorical columns as codes, and the configurations that their rows take."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.kernels.jit import inner


class Codes(NamedTuple):
    values: Array  # values[column, row] numbers the states that occur, the commonest last
    states: Array  # how many occur in each column


def encode(columns: Sequence[Array]) -> Codes:
    values = np.empty((len(columns), len(columns[0])), np.uint16)
    states = np.empty(len(columns), np.int64)
    for i, column in enumerate(columns):
        counts = np.bincount(column)
        states[i] = np.count_nonzero(counts)
        rank = np.argsort(np.argsort(counts, kind="stable")) - (len(counts) - states[i])
        rank.astype(np.uint16).take(column, out=values[i], mode="clip")
    return Codes(values, states)


def renumbering_space(rows: int) -> Array:
    """Scratch for `refine`: a hash table of keys and numbers, at most half full."""
    return np.empty((2 << rows.bit_length(), 2), np.int64)


@inner
def refine(labels: Array, bound: int, column: Array, states: int, space: Array) -> int:
    """Split rows, labelled by configuration below `bound`, by one more column. Returns the new bound.

    Labels are digits in mixed radix while that keeps them below the number of rows. Past that, only the
    configurations that occur are numbered, so no table is ever larger than the data.
    """
    if bound * states <= len(labels):
        for i in range(len(labels)):
            labels[i] = labels[i] * states + column[i]
        return bound * states
    slots = 2
    while slots < 2 * len(labels):
        slots *= 2
    for slot in range(slots):
        space[slot, 0] = -1
    count = 0
    for i in range(len(labels)):
        key = labels[i] * states + column[i]
        slot = (key * 2654435761 >> 16) & (slots - 1)
        while space[slot, 0] != key and space[slot, 0] >= 0:
            slot = (slot + 1) & (slots - 1)
        if space[slot, 0] < 0:
            space[slot, 0], space[slot, 1] = key, count
            count += 1
        labels[i] = space[slot, 1]
    return count


@inner
def sort_by_label(labels: Array, bound: int, ends: Array, order: Array) -> None:
    """A counting sort. Afterwards the rows with label c are order[ends[c - 1]:ends[c]], from 0 for c = 0."""
    for c in range(bound + 1):
        ends[c] = 0
    for label in labels:
        ends[label + 1] += 1
    for c in range(bound):
        ends[c + 1] += ends[c]
    for i in range(len(labels)):
        order[ends[labels[i]]] = i
        ends[labels[i]] += 1
