"""A DAG, a PDAG or a PAG as adjustment sees it: its possibly causal paths, and one DAG that it stands for."""

import itertools
from collections.abc import Collection, Iterable, Sequence

from causal.base.errors import InputError, listing
from causal.graph.edges import ARROW, HEAD, LINE, Edge, spell
from causal.graph.graphs import DAG, PDAG, canonical_dag
from causal.graph.pag import PAG
from causal.graph.paths import reachable

Path = tuple[str, ...]
AnyGraph = DAG | PDAG | PAG
KINDS: tuple[type[AnyGraph], ...] = (DAG, PDAG, PAG)


def require_adjustable(graph: PAG) -> None:
    """Adjustment reasons about all members of a PAG, so with no member it would prove anything."""
    if selected := [edge for edge in graph.edges if edge.mark in (LINE, "o--")]:
        raise InputError(f"Adjustment can't correct for the selection shown by {listing(selected)}.")
    if not graph.is_valid:
        raise InputError(
            "No ancestral graph fits this PAG, since its marks contradict each other, so it identifies no "
            "effect. Learn it again with more rows or another alpha, or pass a DAG with its hidden nodes."
        )


class Structure:
    """
    Attributes:
        graph: A PDAG has Meek's rules applied.
        dag: A member. That of a PAG has a hidden parent for each bidirected edge of one of its MAGs.
    """

    def __init__(self, graph: AnyGraph) -> None:
        if graph.selected:
            raise InputError(f"Adjustment can't correct for the selection on {listing(graph.selected)}.")
        self.graph = graph.apply_meek_rules() if isinstance(graph, PDAG) else graph
        if isinstance(graph, PAG):
            require_adjustable(graph)
            self.dag = canonical_dag(graph)
        else:
            self.dag = graph if isinstance(graph, DAG) else graph.to_dag()
        self.marks: dict[str, dict[str, str]] = {node: {} for node in graph.nodes}  # as read from the first
        self.onward: dict[str, list[str]] = {
            node: [] for node in graph.nodes
        }  # with no arrowhead pointing back
        for edge in self.graph.edges:
            a, mark, b = edge
            self.marks[a][b], self.marks[b][a] = mark, mark[::-1].translate(str.maketrans("<>", "><"))
            for start, end, own in ((a, b, edge.ends[0]), (b, a, edge.ends[1])):
                if own != HEAD:
                    self.onward[start].append(end)
        self._routes: dict[tuple[str, frozenset[str]], dict[str, Path]] = {}
        self._directed: dict[tuple[str, str], Structure] = {}

    def forget(self) -> None:
        """Drop the paths and cases that serve only the causes asked about so far."""
        self._routes = {
            (start, avoided): routes for (start, avoided), routes in self._routes.items() if not avoided
        }
        self._directed = {}

    def routes(self, start: str, avoiding: Iterable[str] = ()) -> dict[str, Path]:
        """A shortest possibly causal path to each node that has one, the start included.

        With knowledge in a PDAG, a chord may point back along an undirected path. An unshielded path has no
        such chord, and every possibly causal path has an unshielded one within it (Perković et al. 2017).
        """
        avoided = frozenset(avoiding)
        if (start, avoided) not in self._routes:
            self._routes[start, avoided] = self._search_routes(start, avoided)
        return self._routes[start, avoided]

    def _search_routes(self, start: str, avoided: frozenset[str]) -> dict[str, Path]:
        """Breadth first. Where a path may go on depends on its last node, and in a PDAG on its last edge."""
        unshielded_only = isinstance(self.graph, PDAG)
        found: dict[str, Path] = {}
        visited: set[Path] = set()
        queue: list[Path] = [(start,)]
        for path in queue:
            last = path[-1]
            found.setdefault(last, path)
            shielded: Collection[str] = ()
            if unshielded_only and len(path) > 1:
                shielded = {path[-2], *self.marks[path[-2]]}
            for node in self.onward[last]:
                step = (last, node) if unshielded_only else (node,)
                if node not in avoided and node not in shielded and step not in visited:
                    visited.add(step)
                    queue.append((*path, node))
        return found

    def possible_descendants(self, nodes: Iterable[str]) -> set[str]:
        """With the nodes themselves."""
        return set[str]().union(*map(self.routes, nodes))

    def causal_paths(self, causes: Sequence[str], outcomes: Sequence[str]) -> list[Path]:
        """For each edge out of a cause, a proper possibly causal path that starts with it. Shortest first."""
        paths = []
        for cause in causes:
            avoiding = {*causes, *self.graph.parents(cause)}
            for first in set(self.onward[cause]) - avoiding:
                routes = self.routes(first, avoiding)
                paths += [(cause, *routes[outcome]) for outcome in outcomes if outcome in routes]
        return sorted(paths, key=lambda path: (len(path), path))

    def is_visible(self, a: str, b: str) -> bool:
        """Whether a → b is there in every member, with no hidden common cause beside it (Zhang 2008)."""
        if self.marks[a][b] != ARROW or not isinstance(self.graph, PAG):
            return self.marks[a][b] == ARROW
        colliders = self.graph.parents(b)
        siblings = {v: [w for w in colliders if self.marks[v].get(w) == "<->"] for v in colliders}
        entries = (
            w for v in {a, *reachable(siblings, [a])} for w, mark in self.marks[v].items() if mark[0] == "<"
        )
        return any(w != b and w not in self.marks[b] for w in entries)

    def cuts_an_undirected_edge(self, targets: Collection[str]) -> bool:
        return any(mark == LINE and b not in targets for a in targets for b, mark in self.marks[a].items())

    def spelt(self, path: Path) -> str:
        steps = (f" {self.marks[a][b]} {spell(b)}" for a, b in itertools.pairwise(path))
        return spell(path[0]) + "".join(steps)

    def directed(self, a: str, b: str) -> "Structure":
        """The members of a PDAG in which the undirected edge a — b is a → b."""
        if (a, b) not in self._directed:
            others = [edge for edge in self.graph.edges if {edge.source, edge.target} != {a, b}]
            self._directed[a, b] = Structure(PDAG([*others, Edge(a, ARROW, b)], self.graph.nodes))
        return self._directed[a, b]
