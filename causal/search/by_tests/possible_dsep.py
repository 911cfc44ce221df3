"""Possible-D-SEP: where a set may lie that separates two nodes when no set of their neighbours does.

D-SEP(x, y) holds the nodes that a path of colliders joins to x, within the ancestors of x and y. It
separates any pair that can be separated, and so does D-SEP(y, x). If neither lies among the neighbours,
then x ↔ u with u an ancestor of y, y ↔ v with v an ancestor of x, and neither of x and y is an ancestor of
the other (Claassen, Mooij and Heskes 2013). Few edges can meet all that, and only those are tried again.
"""

from collections.abc import Iterable

from causal.graph.edges import HEAD, TAIL
from causal.graph.paths import reachable
from causal.graph.zhang import Orientation, Triple
from causal.kernels.threads import Crew


def separating_pools(
    orientation: Orientation, colliders: Iterable[Triple], crew: Crew
) -> list[tuple[str, str, list[str]]]:
    """The edges (x, y) that may yet go, each with the smaller of its two pools, or with each if they tie."""
    end, unshielded = orientation.end, {way for triple in colliders for way in (triple, triple[::-1])}
    possible_parents = {b: [a for a in end[b] if end[b][a] != HEAD] for b in end}

    def may_collide(a: str, b: str) -> list[str]:
        """The nodes c for which a *→ b ←* c is possible."""
        onward = (c for c in end[b] if c != a and TAIL not in (end[a][b], end[c][b]))
        return [c for c in onward if c in end[a] or (a, b, c) in unshielded]

    spouses = {x: [u for u in end[x] if end[u][x] != TAIL and may_collide(x, u)] for x in end}

    def ancestors(x: str, y: str) -> set[str]:
        """Of x, by paths that avoid y."""
        own, possible_parents[y] = possible_parents[y], []
        found = reachable(possible_parents, [x])
        possible_parents[y] = own
        return found - {x, y}

    def pool(x: str, above_other: set[str], above: set[str]) -> list[str]:
        """Nearest first, and empty if it holds no more than neighbours."""
        steps = [(x, u) for u in spouses[x] if u in above_other]
        seen = set(steps)
        for a, b in steps:
            steps += (new := [(b, c) for c in may_collide(a, b) if c in above and (b, c) not in seen])
            seen.update(new)
        beyond = [c for _, c in steps if c not in end[x]]
        return list(dict.fromkeys([*(u for u in end[x] if u in above), *beyond])) if beyond else []

    found = []
    for x, y in orientation.pairs:
        if crew.out_of_time:
            break
        if TAIL in (end[x][y], end[y][x]) or not (set(spouses[x]) - {y} and set(spouses[y]) - {x}):
            continue
        above_x, above_y = ancestors(x, y), ancestors(y, x)
        pools = pool(x, above_y, above_x | above_y), pool(y, above_x, above_x | above_y)
        found += [(x, y, nodes) for nodes in pools if 0 < len(nodes) == min(map(len, pools))]
    return found
