"""Counting the states of all variables at once, within any set of rows.

Each row of the table is stored as indicator bytes, eight to a word, so that adding words counts eight
states at a time. The cost is one pass over the rows, however many cells they are split into.
"""

from typing import NamedTuple

import numpy as np

from causal.checks import require_memory
from causal.data.counts import Codes
from causal.kernels.jit import Array, inner

BYTE_FULL = 255


class Indicators(NamedTuple):
    """A tally has an entry for each state. Each variable's last state has no indicator, since its count is
    what the others leave; those entries come last, in the variables' order."""

    words: Array  # words[block, row] holds 32 indicators in four words
    owner: Array  # the variable of each entry


def indicators(codes: Codes) -> Indicators:
    size, rows = codes.values.shape
    owner = np.repeat(np.arange(size), codes.states - 1)
    state = (np.arange(len(owner)) - np.searchsorted(owner, owner)).astype(np.uint16)
    needed = rows * (len(owner) + 4 * codes.states.max())
    require_memory(needed, f"Counting {len(owner):,} states in {rows:,} rows", "Merge rare categories.")
    flags = np.zeros((-(-len(owner) // 32), rows, 32), np.bool_)
    for block, start in zip(flags, range(0, len(owner), 32), strict=True):
        part = slice(start, start + 32)
        block[:, : len(owner[part])] = (codes.values[owner[part]] == state[part, None]).T
    return Indicators(flags.view(np.uint64), np.concatenate([owner, np.arange(size)]))


@inner
def tally(table: Indicators, variables: int, rows: Array, sums: Array, counts: Array) -> None:
    """Count every state of every variable among these rows. `sums` is scratch, as long as a row's words."""
    marked, as_bytes = len(counts) - variables, sums.view(np.uint8)
    for j in range(marked):
        counts[j] = 0
    for start in range(0, len(rows), BYTE_FULL):
        batch = rows[start : start + BYTE_FULL]
        for block in range(len(table.words)):
            words = table.words[block]
            a = b = c = d = np.uint64(0)
            for i in range(len(batch)):
                row = batch[i]
                a, b, c, d = a + words[row, 0], b + words[row, 1], c + words[row, 2], d + words[row, 3]
            sums[4 * block], sums[4 * block + 1], sums[4 * block + 2], sums[4 * block + 3] = a, b, c, d
        for j in range(marked):
            counts[j] += as_bytes[j]
    last = counts[marked:]
    for v in range(variables):
        last[v] = len(rows)
    for j in range(marked):
        last[table.owner[j]] -= counts[j]
