"""Counting the states of all variables at once, within any set of rows.

Each row of the table is stored as indicator bytes, eight to a word, so that adding words counts eight
states at a time. The cost is one pass over the rows, however many cells they are split into.
"""

from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.base.memory import require_memory
from causal.data.counts import Codes
from causal.kernels.jit import inline, inner

BATCH = 252  # rows whose sum still fits a byte


class Indicators(NamedTuple):
    """A tally has an entry for each state. Each variable's last state has no indicator, since its count is
    what the others leave; those entries come last, in the variables' order."""

    words: Array  # by row, with a last row of zeros
    owner: Array  # the variable of each entry
    entry: Array  # by variable and state


def indicators(codes: Codes) -> Indicators:
    size, rows = codes.values.shape
    owner = np.repeat(np.arange(size), codes.states - 1)
    state = (np.arange(len(owner)) - np.searchsorted(owner, owner)).astype(np.uint16)
    needed = rows * (len(owner) + 4 * codes.states.max())
    require_memory(needed, f"Counting {len(owner):,} states in {rows:,} rows", "Merge rare categories.")
    flags = np.zeros((rows + 1, -(-len(owner) // 32) * 32), np.bool_)
    for start in range(0, rows, 512):  # in pieces, so that the transposition stays in the cache
        piece = codes.values[owner, start : start + 512] == state[:, None]
        flags[start : start + piece.shape[1], : len(owner)] = piece.T
    entry = np.repeat(len(owner) + np.arange(size, dtype=np.uint32)[:, None], codes.states.max(), axis=1)
    entry[owner, state] = np.arange(len(owner))
    return Indicators(flags.view(np.uint64), np.concatenate([owner, np.arange(size)]), entry)


@inline
def add_rows(words: Array, rows: Array, sums: Array) -> None:
    """Four rows at a time, since the loop is bound by loads and stores."""
    for i in range(0, len(rows), 4):
        left, empty = len(rows) - i, np.uint32(len(words) - 1)
        a, b = words[rows[i]], words[rows[i + 1] if left > 1 else empty]
        c, d = words[rows[i + 2] if left > 2 else empty], words[rows[i + 3] if left > 3 else empty]
        for j in range(len(sums)):
            sums[j] += a[j] + b[j] + c[j] + d[j]


@inner
def tally(table: Indicators, variables: int, rows: Array, sums: Array, counts: Array) -> None:
    """Count every state of every variable among these rows. `sums` is scratch, as long as a row's words."""
    marked, as_bytes = len(counts) - variables, sums.view(np.uint8)
    for j in range(marked):
        counts[j] = 0
    for start in range(0, len(rows), BATCH):
        for j in range(len(sums)):
            sums[j] = 0
        add_rows(table.words, rows[start : start + BATCH], sums)
        for j in range(marked):
            counts[j] += as_bytes[j]
    last = counts[marked:]
    for v in range(variables):
        last[v] = len(rows)
    for j in range(marked):
        last[table.owner[j]] -= counts[j]


@inner
def list_tallies(table: Indicators, codes: Array, rows: Array, sums: Array, counts: Array, out: Array) -> int:
    """`tally` into counts that are zero, and list the entries that occur. Returns their number.

    With fewer rows than a variable has states, most entries stay zero, so only the rows' own are visited.
    """
    found = 0
    if len(rows) * len(codes) < len(counts):
        for row in rows:
            for variable in range(len(codes)):
                out[found] = j = table.entry[variable, codes[variable, row]]
                found += counts[j] == 0
                counts[j] += 1
    else:
        tally(table, len(codes), rows, sums, counts)
        for j in range(len(counts)):
            out[found] = j
            found += counts[j] > 0
    return found
