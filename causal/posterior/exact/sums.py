"""The exact posterior, by dynamic programming over subsets: its total weight, its edges, and independent
draws."""

import functools
import math
from collections.abc import Callable, Iterable

import numpy as np

from causal.base.arrays import Array
from causal.base.errors import InputError
from causal.base.memory import require_memory
from causal.kernels.bits import lowest, population
from causal.kernels.jit import inline, inner, kernel
from causal.kernels.random import new_streams, pick, uniform
from causal.kernels.threads import Crew
from causal.kernels.weights import LOG_2, from_log, power_of_two
from causal.posterior.draws import Draws, from_bits
from causal.posterior.exact.lattice import (
    Lattice,
    Terms,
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


class OutOfTime(InputError):
    """Half of an exact sum is no answer."""


def seconds_for_sums(size: int, by_order: bool = False) -> float:
    """Roughly, on one core."""
    return size**2 * 2.0**size * 2e-9 + (0 if by_order else 3.0**size * 2e-9)


def bytes_for_sums(size: int) -> float:
    return (12 * size + 170) * 2.0**size


def require_room(size: int) -> None:
    alternative = 'Use sample_posterior(method="mcmc").'
    if size > MOST_VARIABLES:
        raise InputError(
            f"The exact posterior takes up to {MOST_VARIABLES} variables, not {size}. {alternative}"
        )
    require_memory(bytes_for_sums(size), f"The exact posterior over {size} variables", alternative)


class Sums:
    """The sum over all DAGs of the product of their families' weights.

    Args:
        tables: The log weight of each node's parent sets among `all_others`.
        by_order: Count each DAG once for each of its topological orders (Koivisto and Sood 2004).
    """

    def __init__(self, tables: Array, by_order: bool, crew: Crew) -> None:
        self.size = size = len(tables)
        self.tables, self.by_order, self.crew = tables, by_order, crew
        self.lattice = lattice = new_lattice(size)
        self.lanes = 8 if size > 12 else 1  # not the number of threads, which would then change the rounding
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
        closed, sums = np.zeros((self.lanes, 2**self.size)), np.zeros((self.lanes, 2, self.size, self.size))
        closed[0, 0] = 1

        def work(lane: int, part: Array) -> None:
            spread(
                self.lattice, part, self.by_order, closed, lane, sums[lane], self.terms[lane], self.crew.stop
            )

        self.over(self.levels[:-1], "Summing over edges", work)
        edges, ancestors = sums.sum(axis=0).clip(0, 1)
        return {"edge": edges} if self.by_order else {"edge": edges, "ancestor": ancestors}

    def draw(self, count: int, generator: np.random.Generator) -> Draws:
        """Draws go layer by layer, all abreast, so that those that have placed the same nodes share the
        work."""
        streams, parents = new_streams(generator, count), np.zeros((count, self.size), np.int64)
        states, everything = np.zeros(count, np.int64), 2**self.size - 1
        shared = self.by_order, states, streams, parents, self.crew.stop
        while len(unfinished := np.flatnonzero(states >> 32 != everything)):
            parts = np.array_split(unfinished[np.argsort(states[unfinished])], self.lanes)
            self.run(lambda lane, own: draw_layers(self.lattice, own, self.terms[lane], *shared), parts)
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
def complete_all(lattice: Lattice, sets: Array, by_order: bool, terms: Terms, stop: Array) -> None:
    for placed in sets:
        if not stop[0]:
            complete(lattice, len(lattice.within), placed, by_order, terms)


@inline
def chance_of_next(lattice: Lattice, placed: int, node: int) -> float:
    mantissa, exponent = next_in_order(lattice, placed, node)
    return mantissa / lattice.rest[placed] * power_of_two(exponent - lattice.rest_exponent[placed])


@inner
def credit(lattice: Lattice, placed: int, node: int, chance: float, sums: Array) -> None:
    """With this probability, U holds just the node's non-descendants. Its parents are then free within U."""
    for other in range(len(lattice.within) if abs(chance) > NEGLIGIBLE else 0):
        if placed >> other & 1:
            sums[0, other, node] += chance * (1 - share(lattice, node, placed ^ 1 << other, placed))
        elif other != node:
            sums[1, node, other] += chance


@kernel
def spread(
    lattice: Lattice,
    sets: Array,
    by_order: bool,
    closed: Array,
    lane: int,
    sums: Array,
    terms: Terms,
    stop: Array,
) -> None:
    """The recursion for R, differentiated. The sum of closed[:, U] is the probability that U holds all its
    nodes' parents, or under `by_order` that it starts the order."""
    size, values, own = len(lattice.within), terms.values, closed[lane]
    for placed in sets:
        chance, left = 0.0, (1 << size) - 1 ^ placed
        for other in range(len(closed)):
            chance += closed[other, placed]
        if chance < NEGLIGIBLE or stop[0]:
            continue
        count, scale, roots = 0, -chance / lattice.rest[placed], 0
        if not by_order:
            count = list_terms(lattice, placed, left, -1.0, terms)
        for i in range(1, count):
            roots = roots - left & left
            own[np.uint32(placed | roots)] += scale * values[i]
        for node in range(size - 1, -1, -1):
            if left >> node & 1 and by_order:
                own[placed | 1 << node] += chance * chance_of_next(lattice, placed, node)
                credit(lattice, placed, node, chance * chance_of_next(lattice, placed, node), sums)
            elif left >> node & 1:
                count >>= 1
                lacking, holding = values[:count], values[count : 2 * count]
                credit(lattice, placed, node, scale * total_of(holding), sums)
                for i in range(count):
                    lacking[i] += holding[i]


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


@kernel
def draw_layers(
    lattice: Lattice,
    draws: Array,
    terms: Terms,
    by_order: bool,
    states: Array,
    streams: Array,
    parents: Array,
    stop: Array,
) -> None:
    """Give each draw its next layer of roots, or the next node of its order, with their parents.

    A state holds the nodes placed in its upper half, and the last layer in its lower one.
    """
    size, weighed, count = len(lattice.within), -1, 0
    for draw in draws:
        if stop[0]:
            return
        placed, last, stream = states[draw] >> 32, states[draw] & (1 << 32) - 1, streams[draw]
        if states[draw] != weighed and by_order:
            count, total = size, 0.0
            for node in range(size):
                total += 0.0 if placed >> node & 1 else chance_of_next(lattice, placed, node)
                terms.values[node] = total
        elif states[draw] != weighed:
            count = weigh_layers(lattice, size, placed, last, terms)
        weighed, number = states[draw], pick(terms.values[:count], uniform(stream))
        layer = 1 << number if by_order else numbered_subset((1 << size) - 1 ^ placed, number)
        states[draw] = (placed | layer) << 32 | (0 if by_order else layer)
        while layer:
            parents[draw, lowest(layer)] = draw_parents(lattice, lowest(layer), placed, last, uniform(stream))
            layer &= layer - 1
