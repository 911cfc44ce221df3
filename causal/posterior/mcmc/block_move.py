"""The block move: the parents of several nodes at once, drawn from their joint conditional distribution.

Take those parents away, and call the members of the block that are a node's ancestors its signature. A choice
of parents is acyclic just if the signatures that it draws on form no cycle among the members. So the
conditional is a posterior over DAGs on the block, from which the lattice draws exactly (compare Goudie and
Mukherjee 2016). With two nodes, this covers Grzegorczyk and Husmeier's reversal.

Only parents among a node's candidates are drawn. Any others stay, and a Metropolis-Hastings step corrects for
the lists having been scored without them.
"""

import math
from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.kernels.bits import clear, contains, list_bits, lowest
from causal.kernels.jit import inline, inner
from causal.kernels.random import pick, uniform
from causal.kernels.weights import NOTHING, add_weight, from_log, power_of_two
from causal.posterior.exact.lattice import (
    Lattice,
    Summands,
    complete,
    new_lattice,
    new_terms,
    numbered_subset,
    sum_over_subsets,
    weigh_layers,
)
from causal.posterior.mcmc.proposals import WIDEST_SET, Proposals
from causal.posterior.mcmc.replica import Replica, reach, rescore, toggle
from causal.scores.cache import Families
from causal.scores.subsets import without

# A set's signature is looked up in four tables, each for the subsets of five candidates.
GROUPS = 4
GROUP_BITS = WIDEST_SET // GROUPS
GROUP_MASK = 2**GROUP_BITS - 1
TRIES_PER_MEMBER = 8  # to find a new one. A node with few relatives ends with a smaller block


class BlockScratch(NamedTuple):
    """Scratch, by member."""

    nodes: Array
    depths: Array  # how many of its candidates are drawn
    old_sets: Array
    old_scores: Array
    counts: Array  # of the entries of its list that are open to it
    entries: Array
    signatures: Array
    mantissas: Array
    exponents: Array
    chosen: Array
    # The rest is shared by the members.
    below: Array
    signature: Array  # of each node
    unions: Array  # the signature of each subset of each group of candidates
    lattice: Lattice
    terms: Summands


def new_block(proposals: Proposals, words: int) -> BlockScratch:
    size, length = int(proposals.shape_members.max()), int(proposals.shape_sets.max())
    return BlockScratch(
        nodes=np.zeros(size, np.int64),
        depths=np.empty(size, np.int64),
        old_sets=np.empty(size, np.int64),
        old_scores=np.empty(size),
        counts=np.empty(size, np.int64),
        entries=np.empty((size, length + 1), np.uint32),
        signatures=np.empty((size, length), np.uint32),
        mantissas=np.empty((size, length)),
        exponents=np.empty((size, length), np.int64),
        chosen=np.empty(size, np.int64),
        below=np.empty(words, np.int64),
        signature=np.empty(len(proposals.candidates), np.int16),
        unions=np.zeros((GROUPS, 2**GROUP_BITS), np.uint32),
        lattice=new_lattice(size),
        terms=new_terms(size),
    )


@inner
def choose_members(proposals: Proposals, stream: Array, nodes: Array) -> int:
    """Grow a block of related nodes, whatever the present graph. Returns its size."""
    nodes[0], size = pick(proposals.focus, uniform(stream)), 1
    for _ in range(TRIES_PER_MEMBER * len(nodes)):
        if size < len(nodes):
            member = nodes[int(size * uniform(stream))]
            nodes[size] = proposals.candidates[member, pick(proposals.affinity[member], uniform(stream))]
            is_new = True
            for i in range(size):
                is_new &= nodes[i] != nodes[size]
            size += is_new
    return size


@inline
def toggle_set(replica: Replica, proposals: Proposals, node: int, subset: int) -> None:
    while subset:
        toggle(replica, proposals.candidates[node, lowest(subset)], node)
        subset &= subset - 1


@inner
def sign_nodes(replica: Replica, block: BlockScratch, size: int) -> None:
    clear(block.signature)
    for i in range(size):
        reach(replica.children, block.nodes[i], block.below, replica.listed)
        for node in replica.listed[: list_bits(block.below, replica.listed)]:
            block.signature[node] |= 1 << i


@inline
def list_open_sets(proposals: Proposals, block: BlockScratch, i: int) -> int:
    """List the entries that a member may choose, and return their number. Also fills `unions`."""
    node, depth, unions = block.nodes[i], block.depths[i], block.unions
    held = block.signature[node] ^ 1 << i  # the members that stay its ancestors
    banned = 0  # the candidates that descend from it
    free = 0  # the candidates that bring it no other member as an ancestor
    unions[0, 0] = without(held, i)
    for c in range(depth):
        signature = block.signature[proposals.candidates[node, c]]
        banned |= (signature >> i & 1) << c
        free |= (signature & ~held == 0) << c
        group, bit = c // GROUP_BITS, 1 << c % GROUP_BITS
        for subset in range(bit):
            unions[group, subset | bit] = unions[group, subset] | without(signature, i)
    entries, count = block.entries[i], 0
    for entry in range(np.uint64(proposals.first[node]), np.uint64(proposals.ends[node, depth])):
        entries[count] = entry  # overwritten unless it counts, which saves a branch
        count += (proposals.sets[entry] & banned) | (proposals.wants[entry] & free) == 0
    return count


@inline
def signature_of(unions: Array, subset: int) -> int:
    signature = unions[0, subset & GROUP_MASK]
    for group in range(1, GROUPS):
        signature |= unions[group, subset >> group * GROUP_BITS & GROUP_MASK]
    return signature


@inner
def weigh_member(proposals: Proposals, beta: float, block: BlockScratch, size: int, i: int) -> int:
    """List the sets open to a member, and sum their weights into the lattice.

    Returns the present set's entry, or -1 if it is not among them.
    """
    count = block.counts[i] = list_open_sets(proposals, block, i)
    entries, signatures = block.entries[i], block.signatures[i]
    mantissas, exponents = block.mantissas[i], block.exponents[i]
    present = -1
    for j in range(count):
        subset = proposals.sets[entries[j]]
        signatures[j] = signature_of(block.unions, subset)
        mantissas[j] = beta * proposals.scores[entries[j]]
        present = entries[j] if subset == block.old_sets[i] else present
    for j in range(count):  # a loop of its own, which vectorises
        mantissas[j], exponents[j] = from_log(mantissas[j])
    sums, sum_exponents = block.lattice.within[i, : 1 << size - 1], block.lattice.within_exponent[i]
    for subset in range(len(sums)):
        sums[subset], sum_exponents[subset] = 1, NOTHING
    for j in range(count):
        add_weight(sums, sum_exponents, signatures[j], mantissas[j], exponents[j])
    sum_over_subsets(sums, sum_exponents)
    return present


@inner
def draw_entry(block: BlockScratch, i: int, placed: int, last: int, fraction: float) -> int:
    """One of a member's sets that draws only on the members placed, and on some of the last layer."""
    placed, last = without(placed, i), without(last, i)
    signatures, cumulative = block.signatures[i], block.mantissas[i, : block.counts[i]]
    top, exponents, total = block.lattice.within_exponent[i, placed], block.exponents[i], 0.0
    for j in range(len(cumulative)):
        fits = (signatures[j] & ~placed == 0) & ((signatures[j] & last != 0) | (last == 0))
        total += cumulative[j] * power_of_two(exponents[j] - top if fits else NOTHING)
        cumulative[j] = total
    return np.int64(block.entries[i, pick(cumulative, fraction)]) if total > 0 else -1  # type: ignore[return-value]


@inner
def draw_block(block: BlockScratch, size: int, stream: Array) -> bool:
    """Choose an entry for each member. It fails only by rounding."""
    lattice, terms, everything = block.lattice, block.terms, (1 << size) - 1
    for placed in range(everything, -1, -1):
        complete(lattice, size, placed, False, terms)
    placed = last = 0
    while placed != everything:
        count = weigh_layers(lattice, size, placed, last, terms)
        layer = numbered_subset(everything ^ placed, pick(terms.values[:count], uniform(stream)))
        for i in range(size):
            if layer >> i & 1:
                block.chosen[i] = draw_entry(block, i, placed, last, uniform(stream))
                if block.chosen[i] < 0:
                    return False
        placed, last = placed | layer, layer
    return True


@inline
def detach_member(
    replica: Replica, proposals: Proposals, block: BlockScratch, i: int, most_sets: int
) -> None:
    """Take away a member's parents among as many of its candidates as give at most so many sets."""
    node, depth, subset = block.nodes[i], 0, 0
    while depth < proposals.candidates.shape[1]:
        if proposals.ends[node, depth + 1] - proposals.first[node] > most_sets:
            break
        subset |= contains(replica.parents[node], proposals.candidates[node, depth]) << depth
        depth += 1
    block.depths[i], block.old_sets[i], block.old_scores[i] = depth, subset, replica.scores[node]
    toggle_set(replica, proposals, node, subset)


@inline
def restore_members(replica: Replica, proposals: Proposals, block: BlockScratch, size: int) -> None:
    for i in range(size):
        toggle_set(replica, proposals, block.nodes[i], block.old_sets[i])
        replica.scores[block.nodes[i]] = block.old_scores[i]


@inner
def lacks_adjacency(replica: Replica, adjacent: Array, nodes: Array) -> bool:
    """Whether one of these nodes has no edge with a node that the knowledge joins it to."""
    for node in nodes:
        for other in range(len(adjacent)):
            is_joined = contains(replica.parents[node], other) or contains(replica.children[node], other)
            if adjacent[node, other] and not is_joined:
                return True
    return False


@inner
def resample_block(families: Families, replica: Replica, proposals: Proposals, block: BlockScratch) -> bool:
    """Returns whether the graph changed."""
    stream, nodes = replica.stream, block.nodes
    shape = pick(proposals.shape_weights, uniform(stream))
    size = choose_members(proposals, stream, nodes[: proposals.shape_members[shape]])
    for i in range(size):
        detach_member(replica, proposals, block, i, proposals.shape_sets[shape])
    sign_nodes(replica, block, size)

    # Metropolis and Hastings's log ratio: how far the true scores exceed the listed ones, after less before.
    change = 0.0
    for i in range(size):
        present = weigh_member(proposals, replica.beta, block, size, i)
        if present < 0:  # no move could lead back here
            restore_members(replica, proposals, block, size)
            return False
        change += proposals.scores[present] - block.old_scores[i]
    if not draw_block(block, size, stream):
        restore_members(replica, proposals, block, size)
        return False

    moved = False
    for i, node in enumerate(nodes[:size]):
        subset = proposals.sets[block.chosen[i]]
        toggle_set(replica, proposals, node, subset)
        if subset != block.old_sets[i]:
            moved = True
            if list_bits(replica.parents[node], replica.listed) > families.rules.capacity[node]:
                change = -math.inf
            else:
                rescore(families, replica, node)
        change += replica.scores[node] - proposals.scores[block.chosen[i]]
    if len(families.rules.adjacent) and lacks_adjacency(replica, families.rules.adjacent, nodes[:size]):
        change = -math.inf
    if not moved or math.log(uniform(stream)) < replica.beta * change:
        return moved
    for i in range(size):
        toggle_set(replica, proposals, nodes[i], proposals.sets[block.chosen[i]])
    restore_members(replica, proposals, block, size)
    return False
