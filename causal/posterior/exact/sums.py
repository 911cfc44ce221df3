"""The exact posterior, by dynamic programming over subsets: its total weight, its edges, and independent
draws."""

import functools
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.base.errors import InputError
from causal.base.memory import require_memory
from causal.kernels.bits import lowest, population
from causal.kernels.jit import inline, inner, kernel
from causal.kernels.random import new_streams, pick, uniform
from causal.kernels.threads import Crew
from causal.kernels.weights import LOG_2, from_log, power_of_two
from causal.posterior.draws import PackedDAGs, from_bits
from causal.posterior.exact.lattice import (
    Lattice,
    Summands,
    complete,
    list_terms,
    new_lattice,
    new_terms,
    next_in_order,
    numbered_subset,
    share,
    sum_over_subsets,
    total_of,
    weigh_layers,
)
from causal.scores.subsets import without

MOST_VARIABLES = 26
NEGLIGIBLE = 1e-16  # a probability
STEP_SECONDS = 2e-9  # roughly, for one term of a sum
LANES = 8  # the shares of each level. Not the number of threads, which would then change the rounding
MOST_IN_ONE_LANE = 12  # variables, whose sums are too brief to share out
EDGE, ANCESTOR = range(2)  # the features that are summed
PLACED_SHIFT = 32  # a draw's progress is one number: the nodes placed, shifted so far, and its last layer


class OutOfTime(InputError):
    """Half of an exact sum is no answer."""


class Flow(NamedTuple):
    """One lane's part in passing probability from each set to its supersets.

    The sum of closed[:, U] is the probability that U holds all its nodes' parents, or under `by_order` that
    it starts the order.
    """

    closed: Array  # by lane
    own: Array  # this lane's row of it
    sums: Array  # this lane's share of each feature's probabilities
    terms: Summands


class DraftDAGs(NamedTuple):
    """Draws that grow a layer of roots at a time, or under `by_order` a node at a time."""

    by_order: bool
    progress: Array
    streams: Array
    parents: Array  # [draw, node], as bits


def seconds_for_sums(size: int, by_order: bool = False) -> float:
    """Roughly, on one core."""
    over_parents, over_roots = size**2 * 2.0**size, 0 if by_order else 3.0**size
    return (over_parents + over_roots) * STEP_SECONDS


def bytes_for_sums(size: int) -> float:
    """For each subset, three tables take 4 bytes a node each, and the levels and the lanes the rest."""
    return (12 * size + 170) * 2.0**size


def require_room(size: int) -> None:
    alternative = 'Use sample_posterior(method="mcmc").'
    if size > MOST_VARIABLES:
        raise InputError(
            f"The exact posterior takes up to {MOST_VARIABLES} variables, not {size}. {alternative}"
        )
    require_memory(bytes_for_sums(size), f"The exact posterior over {size} variables", alternative)


class DAGSums:
    """The sum over all DAGs of the product of their families' weights.

    Args:
        tables: The log weight of each node's parent sets among `all_others`.
        by_order: Count each DAG once for each of its topological orders (Koivisto and Sood 2004).
    """

    def __init__(self, tables: Array, by_order: bool, crew: Crew) -> None:
        self.size = size = len(tables)
        self.tables, self.by_order, self.crew = tables, by_order, crew
        self.lattice = lattice = new_lattice(size)
        self.lanes = LANES if size > MOST_IN_ONE_LANE else 1
        self.terms = [new_terms(size) for _ in range(self.lanes)]
        offsets = tables.max(axis=1)
        self.run(lambda node, table: weigh_within(lattice, node, table, offsets[node], crew.stop), tables)
        self.over(
            self.levels[::-1],
            "Summing over DAGs",
            lambda lane, part: complete_all(lattice, part, by_order, self.terms[lane], crew.stop),
        )
        self.log_total = float(math.log(lattice.rest[0]) + LOG_2 * lattice.rest_exponent[0] + offsets.sum())

    @functools.cached_property
    def levels(self) -> list[Array]:
        """The sets of each size."""
        counts = np.bitwise_count(np.arange(2**self.size, dtype=np.uint32))
        return np.split(np.argsort(counts, kind="stable"), np.bincount(counts).cumsum()[:-1])

    def run(self, work: Callable[[int, Array], None], parts: Iterable[Array]) -> None:
        self.crew.map(lambda numbered: work(*numbered), enumerate(parts))
        if self.crew.out_of_time:
            raise OutOfTime(
                f"The exact posterior needs more than {self.crew.seconds} seconds. Allow more, set "
                'max_parents, or use sample_posterior(method="mcmc").'
            )

    def over(self, levels: list[Array], description: str, work: Callable[[int, Array], None]) -> None:
        """One level after another, each shared among the lanes."""
        done = 0
        with self.crew.track(description, 3**self.size, lambda: done):
            for sets in levels:
                self.run(work, np.array_split(sets, self.lanes))
                done += len(sets) << self.size - int(sets[0]).bit_count()

    def marginals(self) -> dict[str, Array]:
        """The probabilities of edges and, but under `by_order`, of ancestors."""
        closed = np.zeros((self.lanes, 2**self.size))
        closed[0, 0] = 1
        sums = np.zeros((self.lanes, 2, self.size, self.size))

        def work(lane: int, part: Array) -> None:
            flow = Flow(closed=closed, own=closed[lane], sums=sums[lane], terms=self.terms[lane])
            differentiate(self.lattice, part, self.by_order, flow, self.crew.stop)

        self.over(self.levels[:-1], "Summing over edges", work)
        edges, ancestors = sums.sum(axis=0).clip(0, 1)
        return {"edge": edges} if self.by_order else {"edge": edges, "ancestor": ancestors}

    def draw(self, count: int, generator: np.random.Generator) -> PackedDAGs:
        """Draws go layer by layer, all abreast, so that those that have placed the same nodes share the
        work."""
        drafts = DraftDAGs(
            by_order=self.by_order,
            progress=np.zeros(count, np.int64),
            streams=new_streams(generator, count),
            parents=np.zeros((count, self.size), np.int64),
        )

        def work(lane: int, part: Array) -> None:
            draw_layers(self.lattice, drafts, part, self.terms[lane], self.crew.stop)

        everything = 2**self.size - 1
        while len(unfinished := np.flatnonzero(drafts.progress >> PLACED_SHIFT != everything)):
            alike_together = unfinished[np.argsort(drafts.progress[unfinished])]
            self.run(work, np.array_split(alike_together, self.lanes))
        parents = drafts.parents
        nodes = np.arange(self.size)
        scores = self.tables[nodes, without(parents, nodes)].sum(axis=1)  # type: ignore[arg-type, index]
        return from_bits(parents[:, :, None].copy(), scores)


@kernel
def weigh_within(lattice: Lattice, node: int, table: Array, offset: float, stop: Array) -> None:
    mantissas, exponents = lattice.within[node], lattice.within_exponent[node]
    if not stop[0]:
        for subset in range(len(table)):
            mantissas[subset], exponents[subset] = from_log(table[subset] - offset)
        sum_over_subsets(mantissas, exponents)


@kernel
def complete_all(lattice: Lattice, sets: Array, by_order: bool, terms: Summands, stop: Array) -> None:
    for placed in sets:
        if not stop[0]:
            complete(lattice, len(lattice.within), placed, by_order, terms)


@inline
def probability_of_next(lattice: Lattice, placed: int, node: int) -> float:
    mantissa, exponent = next_in_order(lattice, placed, node)
    return mantissa / lattice.rest[placed] * power_of_two(exponent - lattice.rest_exponent[placed])


@inner
def credit(lattice: Lattice, placed: int, node: int, probability: float, sums: Array) -> None:
    """With this probability, U holds just the node's non-descendants. Its parents are then free within U."""
    if abs(probability) <= NEGLIGIBLE:
        return
    for other in range(len(lattice.within)):
        if placed >> other & 1:
            sums[EDGE, other, node] += probability * (1 - share(lattice, node, placed ^ 1 << other, placed))
        elif other != node:
            sums[ANCESTOR, node, other] += probability


@inline
def pass_to_next_node(lattice: Lattice, placed: int, probability: float, flow: Flow) -> None:
    for node in range(len(lattice.within) - 1, -1, -1):
        if not placed >> node & 1:
            passed = probability * probability_of_next(lattice, placed, node)
            flow.own[placed | 1 << node] += passed
            credit(lattice, placed, node, passed, flow.sums)


@inline
def pass_to_next_roots(lattice: Lattice, placed: int, probability: float, flow: Flow) -> None:
    size, values, own = len(lattice.within), flow.terms.values, flow.own
    left, scale = (1 << size) - 1 ^ placed, -probability / lattice.rest[placed]
    count = list_terms(lattice, placed, left, -1.0, flow.terms)
    roots = 0
    for i in range(1, count):
        roots = roots - left & left  # the next subset of those left
        own[np.uint32(placed | roots)] += scale * values[i]
    # The upper half of the terms are those with the highest node among the roots. Then it is summed out.
    for node in range(size - 1, -1, -1):
        if left >> node & 1:
            count >>= 1
            lacking, holding = values[:count], values[count : 2 * count]
            credit(lattice, placed, node, scale * total_of(holding), flow.sums)
            for i in range(count):
                lacking[i] += holding[i]


@kernel
def differentiate(lattice: Lattice, sets: Array, by_order: bool, flow: Flow, stop: Array) -> None:
    """The recursion for R, run backwards for its derivatives."""
    for placed in sets:
        probability = 0.0
        for lane in range(len(flow.closed)):
            probability += flow.closed[lane, placed]
        if probability < NEGLIGIBLE or stop[0]:
            continue
        if by_order:
            pass_to_next_node(lattice, placed, probability, flow)
        else:
            pass_to_next_roots(lattice, placed, probability, flow)


@inner
def draw_parents(lattice: Lattice, node: int, placed: int, last: int, fraction: float) -> int:
    """A set within U that meets the last layer, by inverting the distribution one candidate at a time.

    The sets that avoid the last layer come first in that order, and are skipped. Only A is at hand, so the
    weight of the sets that hold the parents so far comes from inclusion and exclusion over those.
    """
    skipped = share(lattice, node, placed ^ last, placed) if last else 0.0
    target, allowed, doubtful = skipped + fraction * (1 - skipped), placed, 0
    for candidates in (last, placed ^ last):
        while candidates:
            bit = candidates & -candidates
            candidates ^= bit
            if share(lattice, node, allowed ^ bit, placed) < NEGLIGIBLE:
                continue
            lacking, left_out = 0.0, 0
            for _ in range(1 << population(doubtful)):
                sign = 1 - 2 * (population(left_out) & 1)
                lacking += sign * share(lattice, node, allowed ^ bit ^ left_out, placed)
                left_out = left_out - doubtful & doubtful
            if target < lacking:
                allowed ^= bit
            else:
                target, doubtful = target - lacking, doubtful | bit
    return allowed


@inline
def weigh_next_nodes(lattice: Lattice, placed: int, cumulative: Array) -> int:
    """Write the cumulative probabilities of each node coming next in the order, and return their number."""
    size, total = len(lattice.within), 0.0
    for node in range(size):
        if not placed >> node & 1:
            total += probability_of_next(lattice, placed, node)
        cumulative[node] = total
    return size


@kernel
def draw_layers(lattice: Lattice, drafts: DraftDAGs, chosen: Array, terms: Summands, stop: Array) -> None:
    """Give each chosen draw its next layer of roots, or the next node of its order, with their parents."""
    size, count = len(lattice.within), 0
    weighed = -1  # the progress that the weights in `terms` are for
    for draw in chosen:
        if stop[0]:
            return
        progress, stream = drafts.progress[draw], drafts.streams[draw]
        placed, last = progress >> PLACED_SHIFT, progress & (1 << PLACED_SHIFT) - 1
        if progress != weighed:
            weighed = progress
            if drafts.by_order:
                count = weigh_next_nodes(lattice, placed, terms.values)
            else:
                count = weigh_layers(lattice, size, placed, last, terms)
        number = pick(terms.values[:count], uniform(stream))
        if drafts.by_order:  # the next node needs no parent in the last layer
            layer = 1 << number
            drafts.progress[draw] = (placed | layer) << PLACED_SHIFT
        else:
            layer = numbered_subset((1 << size) - 1 ^ placed, number)
            drafts.progress[draw] = (placed | layer) << PLACED_SHIFT | layer
        while layer:
            node = lowest(layer)
            drafts.parents[draw, node] = draw_parents(lattice, node, placed, last, uniform(stream))
            layer &= layer - 1
