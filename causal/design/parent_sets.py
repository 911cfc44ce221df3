"""For every node of a bucket at once: how many members give it each possible set of parents.

These are the classes that an experiment on that node alone leaves. A member has one source. Without it the
bucket falls into connected parts, each with one source again, whose parents are all the placed nodes next
to that part. So a member is a tree of choices (parents, source). One pass up counts the ways to finish
after each choice, and one pass down the ways to arrive at it, as in the inside-outside algorithm.

In a chordal graph the parts can be told from the source's neighbours alone. Sets of nodes are bit masks.
"""

import math
from collections import Counter
from collections.abc import Generator, Iterator
from typing import NamedTuple

from causal.base.errors import InputError
from causal.design.recursion import solve
from causal.design.splits import Sizes
from causal.graph.compiled.members import Pairs

MOST_CHOICES = 500_000


class Part(NamedTuple):
    parents: int
    sources: int  # its nodes that are adjacent to all those parents


class Choice(NamedTuple):
    source: int
    ways: int  # to finish the part from this source, or from a twin of it
    parts: list[Part]


def bits(mask: int) -> Iterator[int]:
    while mask:
        yield (lowest := mask & -mask).bit_length() - 1
        mask ^= lowest


class ParentSets:
    """Twins have the same neighbours and are interchangeable, so they are placed in one fixed order.

    That takes a clique from 2^k cases to k.
    """

    def __init__(self, arrows: Pairs, lines: Pairs) -> None:
        self.nodes = sorted({end for line in lines for end in line})
        place = {node: i for i, node in enumerate(self.nodes)}
        self.around, self.above, self.below = ([0] * len(place) for _ in range(3))
        for a, b in (*arrows, *lines):
            self.around[place[a]] |= 1 << place[b]
            self.around[place[b]] |= 1 << place[a]
        for a, b in arrows:
            self.above[place[b]] |= 1 << place[a]
            self.below[place[a]] |= 1 << place[b]
        keys = [(self.around[v] | 1 << v, self.above[v], self.below[v]) for v in place.values()]
        alike: Counter[tuple[int, int, int]] = Counter()
        for v, key in enumerate(keys):
            alike[key] |= 1 << v
        self.twins = [alike[key] for key in keys]
        self.choices: dict[Part, list[Choice]] = {}
        self.tried = 0

    def sizes(self) -> dict[int, Sizes]:
        """By node."""
        whole, ways = Part(0, (1 << len(self.nodes)) - 1), dict[Part, int]()
        total = solve(self._count, whole, ways)
        passing = Counter({whole: total})  # the members whose tree holds each part
        found: dict[int, Sizes] = {twins: Counter() for twins in self.twins}
        for part in reversed(ways):
            for source, own, parts in self.choices[part]:
                if members := own and passing[part] // ways[part] * own:
                    passing.update(dict.fromkeys(parts, members))
                    twins, sets = self.twins[source], self._mirrors(source, part.parents)
                    found[twins][members // (twins.bit_count() * sets)] += sets
        return {node: found[twins] for node, twins in zip(self.nodes, self.twins, strict=True)}

    def _count(self, part: Part) -> Generator[Part, int, int]:
        choices = self.choices[part] = []
        for source in bits(part.sources):
            twins = self.twins[source] & part.sources
            if twins & ((1 << source) - 1) or self.above[source] & ~part.parents:
                continue
            self.tried += 1
            if self.tried > MOST_CHOICES:
                raise InputError(
                    "An undirected part of this graph is too dense to rank its targets: its nodes have over "
                    f"{MOST_CHOICES:,} possible sets of parents. A whole design needs no counting."
                )
            ways, parts = twins.bit_count(), list(self._parts_after(source, part.parents))
            for smaller in parts:
                ways *= yield smaller
            choices.append(Choice(source, ways, parts))
        return sum(choice.ways for choice in choices)

    def _parts_after(self, source: int, parents: int) -> Iterator[Part]:
        children = self.around[source] & ~parents
        while children:
            piece = new = children & -children
            touched = 0
            while new:
                for node in bits(new):
                    touched |= self.around[node]
                new = touched & children & ~piece
                piece |= new
            children ^= piece
            for parent in bits(parents & touched):
                piece &= self.around[parent]
            yield Part(parents & touched | 1 << source, piece)

    def _mirrors(self, node: int, parents: int) -> int:
        """How many sets of parents differ from this one only by an exchange of twins."""
        groups = {self.twins[parent] for parent in bits(parents)}
        return math.prod(math.comb((g & ~(1 << node)).bit_count(), (g & parents).bit_count()) for g in groups)
