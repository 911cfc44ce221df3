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
    Terms,
    complete,
    new_lattice,
    new_terms,
    numbered_subset,
    sum_over_subsets,
    weigh_layers,
)
from causal.posterior.mcmc.proposals import Proposals
from causal.posterior.replica import Replica, reach, rescore, toggle
from causal.scores.cache import Families
from causal.scores.subsets import without


class Block(NamedTuple):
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
    unions: Array  # the signature of each subset of five candidates, for up to twenty
    lattice: Lattice
    terms: Terms


def new_block(proposals: Proposals, words: int) -> Block:
    size, length = int(proposals.shapes[:, 0].max()), int(proposals.shapes[:, 1].max())
    return Block(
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
        unions=np.zeros((4, 32), np.uint32),
        lattice=new_lattice(size),
        terms=new_terms(size),
    )


@inner
def choose_members(proposals: Proposals, stream: Array, nodes: Array) -> int:
    """Grow a block of related nodes, whatever the present graph. Returns its size."""
    nodes[0], size = pick(proposals.focus, uniform(stream)), 1
    for _ in range(8 * len(nodes)):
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
def sign_nodes(replica: Replica, block: Block, size: int) -> None:
    clear(block.signature)
    for i in range(size):
        reach(replica.children, block.nodes[i], block.below, replica.listed)
        for node in replica.listed[: list_bits(block.below, replica.listed)]:
            block.signature[node] |= 1 << i


@inner
def weigh_member(proposals: Proposals, beta: float, block: Block, size: int, i: int) -> int:
    """List the sets open to a member, and sum their weights into the lattice.

    Returns the present set's entry, or -1 if it is not among them.
    """
    node, depth, unions = block.nodes[i], block.depths[i], block.unions
    held, banned, free = block.signature[node] ^ 1 << i, 0, 0
    unions[0, 0] = without(held, i)
    for c in range(depth):
        signature = block.signature[proposals.candidates[node, c]]
        banned |= (signature >> i & 1) << c
        free |= (signature & ~held == 0) << c
        for subset in range(1 << c % 5):
            unions[c // 5, subset | 1 << c % 5] = unions[c // 5, subset] | without(signature, i)
    entries, count, present = block.entries[i], 0, -1
    for entry in range(np.uint64(proposals.first[node]), np.uint64(proposals.ends[node, depth])):
        entries[count] = entry
        count += (proposals.sets[entry] & banned) | (proposals.wants[entry] & free) == 0
    signatures, mantissas, exponents = block.signatures[i], block.mantissas[i], block.exponents[i]
    for j in range(count):
        subset = proposals.sets[entries[j]]
        signature = unions[0, subset & 31] | unions[1, subset >> 5 & 31]
        signatures[j] = signature | unions[2, subset >> 10 & 31] | unions[3, subset >> 15 & 31]
        mantissas[j] = beta * proposals.scores[entries[j]]
        present = entries[j] if subset == block.old_sets[i] else present
    for j in range(count):
        mantissas[j], exponents[j] = from_log(mantissas[j])
    sums, sum_exponents = block.lattice.within[i, : 1 << size - 1], block.lattice.within_exponent[i]
    for subset in range(len(sums)):
        sums[subset], sum_exponents[subset] = 1, NOTHING
    for j in range(count):
        add_weight(sums, sum_exponents, signatures[j], mantissas[j], exponents[j])
    sum_over_subsets(sums, sum_exponents)
    block.counts[i] = count
    return present


@inner
def draw_entry(block: Block, i: int, placed: int, last: int, fraction: float) -> int:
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
def draw_block(block: Block, size: int, stream: Array) -> bool:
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


@inner
def resample_block(families: Families, replica: Replica, proposals: Proposals, block: Block) -> bool:
    """Returns whether the graph changed."""
    stream, nodes = replica.stream, block.nodes
    shape = proposals.shapes[pick(proposals.shape_weights, uniform(stream))]
    size = choose_members(proposals, stream, nodes[: shape[0]])
    for i, node in enumerate(nodes[:size]):
        depth = subset = 0
        while (
            depth < proposals.candidates.shape[1]
            and proposals.ends[node, depth + 1] - proposals.first[node] <= shape[1]
        ):
            subset |= contains(replica.parents[node], proposals.candidates[node, depth]) << depth
            depth += 1
        block.depths[i], block.old_sets[i], block.old_scores[i] = depth, subset, replica.scores[node]
        toggle_set(replica, proposals, node, subset)
    sign_nodes(replica, block, size)
    listed, change = True, 0.0
    for i in range(size):
        present = weigh_member(proposals, replica.beta, block, size, i) if listed else -1
        listed = present >= 0
        change += proposals.scores[present] - block.old_scores[i]
    if listed and draw_block(block, size, stream):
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
        if not moved or math.log(uniform(stream)) < replica.beta * change:
            return moved
        for i in range(size):
            toggle_set(replica, proposals, nodes[i], proposals.sets[block.chosen[i]])
    for i in range(size):
        toggle_set(replica, proposals, nodes[i], block.old_sets[i])
        replica.scores[nodes[i]] = block.old_scores[i]
    return False
