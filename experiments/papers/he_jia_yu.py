"""Class sizes of random connected chordal graphs."""

import functools
import itertools
import math
import random

import causal


def stays_chordal(around: list[set[int]], a: int, b: int) -> bool:
    """A new edge closes no chordless cycle if its ends' common neighbours separate them."""
    seen, stack = {a} | (around[a] & around[b]), [a]
    while stack:
        stack += (new := around[stack.pop()] - seen)
        seen |= new
    return b not in seen


def chordal_graph(nodes: int, edges: int, rng: random.Random) -> frozenset[tuple[int, int]]:
    """A tree, in which each node joins a random earlier one, and then random edges that keep it chordal."""
    around: list[set[int]] = [set() for _ in range(nodes)]
    absent = list(itertools.combinations(range(nodes), 2))
    for count in range(1, edges + 1):
        a, b = (rng.randrange(count), count) if count < nodes else rng.choice(absent)
        while not stays_chordal(around, a, b):
            a, b = rng.choice(absent)
        absent.remove((a, b))
        around[a].add(b)
        around[b].add(a)
    return frozenset((a, b) for a in range(nodes) for b in around[a] if a < b)


@functools.cache
def size(lines: frozenset[tuple[int, int]]) -> int:
    return causal.PDAG((a, "---", b) for a, b in lines).count_dags()


def sizes(seed: int, p: int, edges: str, graphs: int) -> dict[str, float]:
    most, rng = math.comb(p, 2), random.Random(seed)
    count = {"p-1": p - 1, "p": p, "M-3": most - 3, "M-2": most - 2, "M-1": most - 1, "M": most}[edges]
    found = [size(chordal_graph(p, count, rng)) for _ in range(graphs)]
    return {"smallest": min(found), "size": sum(found) / graphs, "largest": max(found)}
