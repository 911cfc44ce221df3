"""One chain: a ladder of replicas, from the posterior up to the hottest, and the sweep that moves them."""

from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.kernels.bits import list_bits, pack
from causal.kernels.jit import inline, inner, kernel
from causal.posterior.mcmc.block_move import Block, new_block, resample_block
from causal.posterior.mcmc.edge_moves import add_and_drop, reverse_edges
from causal.posterior.mcmc.exchange import Union, exchange, new_union
from causal.posterior.mcmc.proposals import Proposals
from causal.posterior.replica import Replica
from causal.scores.cache import Families

MOVES = REVERSAL, BLOCK, EXCHANGE = range(3)


class Ladder(NamedTuple):
    parents: Array  # by rung
    children: Array
    scores: Array
    betas: Array
    stream: Array
    visits: Array  # how often any rung has had each edge, by [child, parent], of the diagonal's chances
    tallies: Array  # [rung, move] holds its successes and its tries


class Workspace(NamedTuple):
    listed: Array
    below: Array
    rates: Array
    block: Block
    union: Union


def new_ladder(parents: Array, betas: Array, stream: Array) -> Ladder:
    rungs, size, _ = parents.shape
    matrices = np.unpackbits(parents.view(np.uint8), axis=2, count=size, bitorder="little")
    children = np.array([pack(matrix.T) for matrix in matrices])
    visits, tallies = np.zeros((size, size), np.int32), np.zeros((rungs, len(MOVES), 2), np.int64)
    return Ladder(parents, children, np.empty((rungs, size)), betas, stream, visits, tallies)


def new_workspace(proposals: Proposals) -> Workspace:
    size = len(proposals.candidates)
    words = -(-size // 64)
    lists = np.empty(size, np.int64), np.empty(words, np.int64), np.empty(size)
    return Workspace(*lists, new_block(proposals, words), new_union(size, words))


@inline
def replica_at(ladder: Ladder, rung: int, proposals: Proposals, work: Workspace) -> Replica:
    return Replica(
        ladder.parents[rung],
        ladder.children[rung],
        ladder.scores[rung],
        ladder.betas[rung],
        proposals.toll,
        ladder.stream,
        work.listed,
    )


@inline
def tally(tallies: Array, move: int, successes: int, tries: int) -> None:
    tallies[move, 0] += successes
    tallies[move, 1] += tries


@inner
def sweep(
    families: Families, replica: Replica, proposals: Proposals, work: Workspace, tallies: Array, stop: Array
) -> None:
    """The basic moves leave every node's score up to date, which the other moves rely on."""
    for node in range(len(replica.scores)):
        if not stop[0]:
            add_and_drop(families, replica, node, work.below, work.rates)
            tally(tallies, REVERSAL, *reverse_edges(families, replica, node, work.below))
    for _ in range(proposals.blocks):
        if not stop[0]:
            tally(tallies, BLOCK, resample_block(families, replica, proposals, work.block), 1)


@kernel
def advance(
    families: Families,
    ladder: Ladder,
    proposals: Proposals,
    work: Workspace,
    rungs: Array,
    places: Array,
    parents: Array,
    scores: Array,
    stop: Array,
) -> None:
    """In each sweep, move so many rungs, and then write the coldest to its place, unless that is negative."""
    for count, place in zip(rungs, places):  # noqa: B905
        for rung in range(count - 1, -1, -1):
            replica = replica_at(ladder, rung, proposals, work)
            sweep(families, replica, proposals, work, ladder.tallies[rung], stop)
            if stop[0]:
                return
            if rung + 1 < count:
                hotter = replica_at(ladder, rung + 1, proposals, work)
                tally(ladder.tallies[rung], EXCHANGE, *exchange(replica, hotter, work.union))
            for node in range(len(work.listed) if count == len(ladder.betas) else 0):
                ladder.visits[node, node] += 1
                for parent in work.listed[: list_bits(replica.parents[node], work.listed)]:
                    ladder.visits[node, parent] += 1
        for node in range(len(work.listed) if place >= 0 else 0):
            scores[place] += ladder.scores[0, node]
            for i in range(parents.shape[2]):
                parents[place, node, i] = ladder.parents[0, node, i]
