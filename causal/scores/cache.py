"""Scored families, remembered: a score together with its prior and the limits on parents.

This is all that a search sees. A change that knowledge or a cap rules out gains minus infinity, so no
search reads a mask.
"""

import math
import weakref
from typing import NamedTuple

import numpy as np
from numba import float64, int64

from causal.base.arrays import Array
from causal.kernels.binding import binder, new_buffer
from causal.kernels.jit import inline, inner, kernel
from causal.kernels.random import scramble
from causal.scores.seam import ScoreState, add_gains

MEMORY = 2**28  # bytes of gains that one thread remembers


class Rules(NamedTuple):
    changeable: Array  # changeable[child, parent]: the arrow is neither forbidden nor required
    capacity: Array
    count_prior: Array
    edge_prior: Array  # [child, parent], or no rows at all


class Families(NamedTuple):
    """The latest families are kept in a ring of slots, found through a table of hashes."""

    score: Array  # `add_gains`, bound to a score's state
    rules: Rules
    slot_of: Array
    keys: Array
    scores: Array
    gains: Array
    sorted_parents: Array
    computed: Array  # how many families, in its one entry


bind, call_score = binder(add_gains, float64, int64, int64[::1], float64[::1])


@kernel
def bind_score(score: ScoreState, buffer: Array) -> None:
    bind(score, buffer)


def remember(score: ScoreState, rules: Rules, slots: int | None = None) -> Families:
    size = len(rules.capacity)
    slots = slots or min(MEMORY // (8 * size), 2 * size**3, 2**17)
    bound = new_buffer()
    bind_score(score, bound)
    weakref.finalize(bound, lambda state: None, score)  # keeps the state alive as long as the buffer
    return Families(
        score=bound,
        rules=rules,
        slot_of=np.zeros(2 << slots.bit_length(), np.uint32),
        keys=np.zeros(slots, np.uint64),
        scores=np.empty(slots),
        gains=np.empty((slots, size)),
        sorted_parents=np.empty(size, np.int64),
        computed=np.zeros(1, np.int64),
    )


@inner
def compute(families: Families, node: int, parents: Array, slot: int) -> None:
    rules, gains, k = families.rules, families.gains[slot], len(parents)
    ordered = families.sorted_parents[:k]  # one order, so that the rounding is the same on any path here
    for i in range(k):
        place = 0
        for other in parents:
            place += other < parents[i]
        ordered[place] = parents[i]
    changeable, prior = rules.changeable[node], rules.count_prior[k]
    addition = rules.count_prior[k + 1] - prior if k < rules.capacity[node] else -math.inf
    for w in range(len(gains)):
        gains[w] = addition if changeable[w] else -math.inf
    for w in range(rules.edge_prior.shape[1]):
        gains[w] += rules.edge_prior[node, w]
    for parent in ordered:
        edge = rules.edge_prior[node, parent] if len(rules.edge_prior) else 0.0
        gains[parent] = (
            rules.count_prior[k - 1] - rules.count_prior[k] - edge if changeable[parent] else -math.inf
        )
        prior += edge
    families.scores[slot] = prior + call_score(families.score, (node, ordered, gains))


@inline
def family(families: Families, node: int, parents: Array) -> int:
    """The slot with the family's score and gains. A later call may overwrite it."""
    key = scramble(~node - 1)  # two families' sums of hashes agree once in 2^64
    for parent in parents:
        key += scramble(parent)
    entry = key & np.uint64(len(families.slot_of) - 1)
    slot = np.int64(families.slot_of[entry])
    if families.keys[slot] != key:
        slot = families.computed[0] % len(families.keys)
        families.computed[0] += 1
        families.slot_of[entry], families.keys[slot] = slot, key
        compute(families, node, parents, slot)
    return slot  # type: ignore[return-value]


@kernel
def look_up(families: Families, node: int, parents: Array) -> int:
    return family(families, node, parents)


@kernel
def total_score(families: Families, parents: Array, starts: Array) -> float:
    """The score of the DAG in which node v has parents[starts[v]:starts[v + 1]]."""
    total = 0.0
    for node in range(len(starts) - 1):
        total += families.scores[family(families, node, parents[starts[node] : starts[node + 1]])]
    return total
