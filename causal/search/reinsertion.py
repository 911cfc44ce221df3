"""Local search over orders: move one node to its best place, and let the families follow.

This is the neighbourhood of BOSS (Andrews et al. 2023) with the warm starts of FLOP (Wienöbst, Henckel and
Weichwald 2025): when two nodes swap, each keeps its parents and only adapts them.
"""

import copy
from typing import NamedTuple

import numpy as np

from causal.kernels.jit import Array, inline, inner, kernel
from causal.scores.families import Families, family, scramble

COMMIT = np.inf
LOOKAHEAD, DEPTH = 4, 4
PATIENCE = 2  # a node rests once its family and its children's have been the same for this many sweeps
INDEX_BITS = (1 << 20) - 1


class Ordering(NamedTuple):
    """An order of the nodes, and for each one parents among the earlier nodes that no single change improves.

    The tables of families have two more rows than nodes: scratch for the two nodes that are swapping.
    """

    order: Array
    position: Array
    parents: Array
    counts: Array
    scores: Array
    relation: Array  # relation[node, other] is one of the three below
    looks: Array  # how many more sweeps will try to move each node
    earlier_scores: Array
    scratch: Array
    draws: Array  # the counter of a random stream, in its one entry
    tolerance: float

    def copy(self) -> "Ordering":
        return copy.deepcopy(self)

    @property
    def total(self) -> float:
        return float(self.scores[: len(self.order)].sum())


NEITHER, PARENT, WANTED = range(3)


def ordering_of(size: int, arrows: Array, capacity: int, tolerance: float) -> Ordering:
    """A DAG's families, as a start for `settle` or, if it has only required arrows, for `build_order`."""
    state = Ordering(
        order=np.arange(size),
        position=np.arange(size),
        parents=np.zeros((size + 2, min(capacity, size) + 1), np.int64),
        counts=np.zeros(size + 2, np.int64),
        scores=np.zeros(size + 2),
        relation=np.zeros((size + 2, size), np.uint8),
        looks=np.empty(size, np.int64),
        earlier_scores=np.zeros(size),
        scratch=np.empty((2, size), np.int64),
        draws=np.zeros(1, np.int64),
        tolerance=tolerance,
    )
    for parent, child in arrows:
        state.parents[child, state.counts[child]] = parent
        state.counts[child] += 1
    return state


@inline
def best_available(gains: Array, position: Array, limit: int) -> int:
    """The node before the limit with the largest gain, if that is positive.

    Positive floats sort as their bits do, so with the index in the lowest bits this is an integer maximum,
    which vectorises. Gains that agree to nine digits tie.
    """
    bits, best = gains.view(np.int64), 0
    for w in range(len(bits)):
        best = max(best, bits[w] & ~INDEX_BITS | w if position[w] < limit else 0)
    return best & INDEX_BITS


@inline
def toggle(parents: Array, count: int, node: int) -> int:
    for i in range(count):
        if parents[i] == node:
            parents[i] = parents[count - 1]
            return count - 1
    parents[count] = node
    return count + 1


@inline
def copy_family(state: Ordering, source: int, row: int) -> None:
    state.counts[row], state.scores[row] = state.counts[source], state.scores[source]
    for i in range(state.counts[source]):
        state.parents[row, i] = state.parents[source, i]


@inner
def adapt(families: Families, state: Ordering, node: int, row: int, change: int, limit: int) -> int:
    """Add or drop one parent in a scratch row, and then whichever before the limit gains most, until none
    does. Returns the family's slot."""
    parents, count = state.parents[row], state.counts[row]
    while True:
        if change >= 0:
            count = toggle(parents, count, change)
        slot = family(families, node, parents[:count])
        change = best_available(families.gains[slot], state.position, limit)
        if not (families.gains[slot, change] > state.tolerance and state.position[change] < limit):
            state.counts[row], state.scores[row] = count, families.scores[slot]
            return slot


@inline
def relate(state: Ordering, row: int, gains: Array) -> None:
    relation = state.relation[row]
    for w in range(len(gains)):
        relation[w] = WANTED if gains[w] > state.tolerance else NEITHER
    for i in range(state.counts[row]):
        relation[state.parents[row, i]] = PARENT


@inline
def adopt(state: Ordering, node: int, row: int, gains: Array) -> None:
    """Make a scratch row the node's family."""
    copy_family(state, row, node)
    relate(state, node, gains)


@inner
def slide(families: Families, state: Ordering, node: int, goal: int, slack: float) -> tuple[float, int]:
    """Swap a node towards a position, as far as required edges let it. Returns the best gain on the way, and
    where it was. With a slack of COMMIT the node ends there. Otherwise nothing changes, and the slide is
    given up once it has added more edges than the slack: it seldom recovers, and large families cost most.
    """
    order, position, relation, changeable = (
        state.order,
        state.position,
        state.relation,
        families.rules.changeable,
    )
    size, start = len(order), position[node]
    own, passed, current = size, size + 1, node
    step = 1 if goal > start else -1
    copy_family(state, node, own)
    gain, best_gain, best_place, place = 0.0, -np.inf, start, start
    position[node] = size if step > 0 else -1  # later or earlier than all that it passes
    added, commit = 0, slack == COMMIT
    while place != goal and added <= slack:
        other = order[place + step]
        theirs, ours = relation[other, node], relation[current, other]
        if (theirs == PARENT and not changeable[other, node]) or (
            ours == PARENT and not changeable[node, other]
        ):
            break
        place += step
        if theirs == (PARENT if step > 0 else WANTED):
            copy_family(state, other, passed)
            slot = adapt(families, state, other, passed, node, place)
            gain += state.scores[passed] - state.scores[other]
            added += state.counts[passed] - state.counts[other]
            if commit:
                adopt(state, other, passed, families.gains[slot])
        if ours == (WANTED if step > 0 else PARENT):
            gain -= state.scores[own]
            added -= state.counts[own]
            slot = adapt(families, state, node, own, other, place + (step > 0))
            gain += state.scores[own]
            added += state.counts[own]
            if commit:
                adopt(state, node, own, families.gains[slot])
            else:
                relate(state, own, families.gains[slot])
                current = own
        if gain > best_gain - state.tolerance:
            best_gain, best_place = max(gain, best_gain), place
    position[node] = start
    if commit:
        for i in range(start, place, step):
            order[i] = order[i + step]
            position[order[i]] = i
        order[place], position[node] = node, place
    return best_gain, best_place


@inline
def draw(state: Ordering, bound: int) -> int:
    state.draws[0] += 1
    return np.int64(scramble(state.draws[0]) % np.uint64(bound))  # type: ignore[return-value]


@inner
def pull_parents_forward(state: Ordering, changeable: Array, required_only: bool) -> None:
    """Keep the order, except that a node's late parents, and theirs, move to just before it, at random."""
    size, wanted, stack = len(state.order), state.scratch[0], state.scratch[1]
    for i in range(size):
        wanted[i], state.position[i] = state.order[i], size
    placed = 0
    for start in wanted:
        stack[0], height = start, int(state.position[start] == size)
        while height:
            node, late = stack[height - 1], 0
            for parent in state.parents[node, : state.counts[node]]:
                if state.position[parent] == size and not (required_only and changeable[node, parent]):
                    late += 1
                    if draw(state, late) == 0:
                        stack[height] = parent
            if late:
                height += 1
            else:
                state.order[placed], state.position[node] = node, placed
                placed, height = placed + 1, height - 1


@inner
def shuffle(families: Families, state: Ordering, swaps: int) -> None:
    """Draw another order of the same DAG, swap some random pairs in it, and adapt the families."""
    size, order = len(state.order), state.order
    for i in range(size):
        j = draw(state, i + 1)
        order[i], order[j] = order[j], order[i]
    pull_parents_forward(state, families.rules.changeable, False)
    for _ in range(swaps):
        i, j = draw(state, size), draw(state, size)
        order[i], order[j] = order[j], order[i]
    pull_parents_forward(state, families.rules.changeable, True)
    for node in range(size):
        state.counts[size] = 0
        for parent in state.parents[node, : state.counts[node]]:
            if state.position[parent] < state.position[node]:
                state.counts[size] = toggle(state.parents[size], state.counts[size], parent)
        adopt(state, node, size, families.gains[adapt(families, state, node, size, -1, state.position[node])])


@inline
def best_below(gains: Array, state: Ordering, limit: int, ceiling: float) -> int:
    """The node before the limit with the largest gain under the ceiling, or -1."""
    best, best_gain = -1, -np.inf
    for w in range(len(gains)):
        if best_gain + state.tolerance < gains[w] < ceiling and state.position[w] < limit:
            best, best_gain = w, gains[w]
    return best


@inner
def look_ahead(families: Families, state: Ordering, node: int) -> float:
    """Force each of the least harmful changes to a family, and a few more after it, until that pays.

    It finds parents that help only together, and a parent that a stand-in keeps out. Returns the gain.
    """
    row, limit, ceiling, forced = len(state.order), state.position[node], np.inf, state.scratch[1]
    for _ in range(LOOKAHEAD):
        copy_family(state, node, row)
        slot, steps = family(families, node, state.parents[row, : state.counts[row]]), 0
        while steps < DEPTH and families.scores[slot] <= state.scores[node] + state.tolerance:
            change = best_below(families.gains[slot], state, limit, np.inf if steps else ceiling)
            if change < 0:
                break
            if steps == 0:
                ceiling = families.gains[slot, change] - state.tolerance
            forced[steps], steps = change, steps + 1
            state.position[change] += row  # so that it can't be undone
            state.counts[row] = toggle(state.parents[row], state.counts[row], change)
            slot = family(families, node, state.parents[row, : state.counts[row]])
        for change in forced[:steps]:
            state.position[change] -= row
        if families.scores[slot] > state.scores[node] + state.tolerance:
            slot = adapt(families, state, node, row, -1, limit)
            gain = state.scores[row] - state.scores[node]
            adopt(state, node, row, families.gains[slot])
            return gain
    return 0.0


@kernel
def settle(families: Families, state: Ordering, swaps: int, stop: Array) -> None:
    """Perturb the order by some swaps, and then reinsert every node in turn until a sweep gains nothing.

    Each sweep starts from a fresh order of the DAG, since which moves pay depends on what lies between.
    A restart also looks ahead before it gives up.
    """
    size, gained, swaps_made = len(state.order), np.inf, swaps > 0
    for node in range(size):
        state.looks[node] = 1
    while gained > state.tolerance and not stop[0]:
        shuffle(families, state, swaps)
        swaps, gained, edges = 0, 0.0, 0
        for i in range(size):
            state.scratch[0, i] = state.order[i]
            edges += state.counts[i]
            if abs(state.scores[i] - state.earlier_scores[i]) > state.tolerance:
                state.earlier_scores[i], state.looks[i] = state.scores[i], PATIENCE
                for parent in state.parents[i, : state.counts[i]]:
                    state.looks[parent] = PATIENCE
        slack = 4 + (edges / size) ** 2 / 3
        for node in state.scratch[0]:
            if stop[0] or not state.looks[node]:
                continue
            state.looks[node] -= 1
            gain, place = slide(families, state, node, 0, slack)
            later_gain, later_place = slide(families, state, node, size - 1, slack)
            if later_gain > gain + state.tolerance:
                gain, place = later_gain, later_place
            if gain > -state.tolerance:  # ties move too, across plateaus of equivalent DAGs
                slide(families, state, node, place, COMMIT)
                gained += gain if gain > state.tolerance else 0.0
        for node in range(size if gained == 0 and swaps_made else 0):
            gained += 0.0 if stop[0] else look_ahead(families, state, node)


@kernel
def build_order(families: Families, state: Ordering, merit: Array, stop: Array) -> None:
    """From families of required parents alone: place next the node that the placed ones explain best.

    For a Gaussian score this follows a pivoted Cholesky decomposition. `merit` is scratch.
    """
    size, scratch = len(state.order), len(state.order)
    for node in range(size):
        state.position[node], merit[node] = size, 0
        copy_family(state, node, scratch)
        if not stop[0]:
            gains = families.gains[adapt(families, state, node, scratch, -1, 0)]
            adopt(state, node, scratch, gains)
            for gain in gains:  # where nothing is explained yet, start at the strongest dependence
                merit[node] = max(merit[node], gain * 1e-6)
    for place in range(size):
        best = -1
        for node in range(size):
            if state.position[node] == size and (best < 0 or merit[node] > merit[best] + state.tolerance):
                ready = True
                for i in range(state.counts[node]):
                    ready &= state.position[state.parents[node, i]] < size
                best = node if ready else best
        state.order[place], state.position[best] = best, place
        for node in range(size):
            if state.position[node] == size and state.relation[node, best] == WANTED and not stop[0]:
                copy_family(state, node, scratch)
                slot = adapt(families, state, node, scratch, best, size)
                merit[node] += state.scores[scratch] - state.scores[node]
                adopt(state, node, scratch, families.gains[slot])
