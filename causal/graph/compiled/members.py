"""Counting and numbering the DAGs that extend a partially directed graph.

Once Meek's rules have run, each bucket (a set of nodes joined by undirected edges) is oriented alone.
A bucket is chordal, so each of its orientations has one source. Choosing that source and running the
rules again leaves smaller buckets (He, Jia and Yu 2015). A bucket with no arrow inside is counted in
polynomial time by clique-picking (Wienöbst, Bannach and Liśkiewicz 2021).
"""

import collections
import functools
import math
from collections.abc import Iterable

import cliquepicking
import networkx as nx
import numpy as np

from causal.base.errors import InputError
from causal.graph.compiled.meek import apply_meek_rules
from causal.graph.compiled.working import arrows_and_lines, working_graph

Pair = tuple[int, int]
Pairs = tuple[Pair, ...]

MOST_BUCKETS = 50_000


class Members:
    """The DAGs of one extendable graph, numbered from zero."""

    def __init__(self, arrows: Iterable[Pair], lines: Iterable[Pair]) -> None:
        self.buckets: dict[tuple[Pairs, Pairs], Bucket] = {}
        self.whole = Completion(self, list(arrows), list(lines))

    def bucket(self, arrows: Pairs, lines: Pairs) -> "Bucket":
        if (arrows, lines) not in self.buckets:
            self.buckets[arrows, lines] = Bucket(self, arrows, lines)
        return self.buckets[arrows, lines]


def into_buckets(arrows: list[Pair], lines: list[Pair]) -> tuple[list[Pair], list[tuple[Pairs, Pairs]]]:
    """After Meek's rules: the arrows between buckets, and the edges of both kinds inside each bucket."""
    nodes, local = np.unique(np.array(arrows + lines, np.int64), return_inverse=True)
    local = local.reshape(-1, 2)
    graph = working_graph(len(nodes), local[: len(arrows)], local[len(arrows) :], grows=False)
    apply_meek_rules(graph, local[: len(arrows)])
    arrows, lines = ([(a, b) for a, b in nodes[pairs].tolist()] for pairs in arrows_and_lines(graph))
    parts = list(nx.connected_components(nx.Graph(lines)))
    part_of = {node: i for i, part in enumerate(parts) for node in part}
    inside: list[tuple[list[Pair], list[Pair]]] = [([], []) for _ in parts]
    between: list[Pair] = []
    for a, b in arrows:
        shared = a in part_of and part_of[a] == part_of.get(b)
        (inside[part_of[a]][0] if shared else between).append((a, b))
    for a, b in lines:
        inside[part_of[a]][1].append((a, b))
    return between, [(tuple(arrows), tuple(lines)) for arrows, lines in inside]


class Completion:
    """A graph after Meek's rules: the arrows between its buckets, and the buckets."""

    def __init__(self, members: Members, arrows: list[Pair], lines: list[Pair]) -> None:
        self.arrows, inside = into_buckets(arrows, lines)
        self.buckets = [members.bucket(*edges) for edges in inside]
        self.count = math.prod(bucket.count for bucket in self.buckets)

    def member(self, number: int) -> list[Pair]:
        arrows = list(self.arrows)
        for bucket in self.buckets:
            number, digit = divmod(number, bucket.count)
            arrows += bucket.member(digit)
        return arrows


class Bucket:
    def __init__(self, members: Members, arrows: Pairs, lines: Pairs) -> None:
        self.members, self.arrows, self.lines = members, arrows, lines
        self.nodes = sorted({node for line in lines for node in line})
        self.completions: dict[int, Completion] = {}
        if not arrows:
            index = {node: i for i, node in enumerate(self.nodes)}
            one_way = [(index[a], index[b]) for a, b in lines]
            self.count: int = cliquepicking.mec_size(one_way + [(b, a) for a, b in one_way])
        elif max(len(members.buckets), self.least_cases()) < MOST_BUCKETS:
            self.count = sum(rooted.count for rooted in self.by_source)
        else:
            raise InputError(
                "This class is too large to count: knowledge directs some edges inside a large, dense "
                f"undirected part, and that splits it into more than {MOST_BUCKETS:,} cases."
            )

    def least_cases(self) -> int:
        """Any of the nodes with undirected edges to all others may come first. The rest stay one bucket."""
        degrees = collections.Counter(node for line in self.lines for node in line)
        return 2 ** list(degrees.values()).count(len(self.nodes) - 1) - 1

    @functools.cached_property
    def by_source(self) -> list[Completion]:
        heads = {head for _, head in self.arrows}
        return [self.rooted_at(node) for node in self.nodes if node not in heads]

    def rooted_at(self, source: int) -> Completion:
        if source not in self.completions:
            away = [(source, b if a == source else a) for a, b in self.lines if source in (a, b)]
            rest = [line for line in self.lines if source not in line]
            self.completions[source] = Completion(self.members, [*self.arrows, *away], rest)
        return self.completions[source]

    def member(self, number: int) -> list[Pair]:
        if len(self.lines) == math.comb(len(self.nodes), 2):  # a clique's members are its permutations
            arrows, left = [], list(self.nodes)
            while left:
                number, digit = divmod(number, len(left))
                source = left.pop(digit)
                arrows += [(source, node) for node in left]
            return arrows
        if len(self.lines) < len(self.nodes) and not self.arrows:  # a tree has one member for each source
            return self.rooted_at(self.nodes[number]).member(0)
        for rooted in self.by_source:
            if number < rooted.count:
                break
            number -= rooted.count
        return rooted.member(number)
