"""The public graph types. They are immutable, carry names, and never have a directed cycle."""

import itertools
import operator
import random
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from causal.checks import InputError, as_names, listing, require_count, require_known
from causal.graph.edges import ARROW, LINE, Edge, as_edge
from causal.graph.essential import equivalence_class
from causal.graph.extension import peel
from causal.graph.knowledge import Knowledge, as_knowledge
from causal.graph.meek import apply_meek_rules
from causal.graph.paths import Links, bayes_ball, reachable, topological_order
from causal.graph.targets import Targets, as_targets, cut_edges
from causal.graph.transformations import Independence, all_independences, local_independences
from causal.graph.working import WorkingGraph, arrows_and_lines, working_graph
from causal.kernels.jit import Array

if TYPE_CHECKING:
    import networkx as nx

    from causal.graph.members import Members
    from causal.graph.pag import PAG

Names = str | Iterable[str]


class Graph:
    """What `DAG`, `PDAG` and `PAG` share. Two graphs are equal if they have the same nodes and edges.

    Args:
        edges: Each as text ("a --> b"), a (source, target) pair or a (source, mark, target) triple.
        nodes: All nodes, in order. By default, those that the edges name.
        targets: The target sets of the experiments that the graph was learned under.
        knowledge: The knowledge that it was learned under.
    """

    MARKS: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        edges: Iterable[Any] = (),
        nodes: Iterable[Any] | None = None,
        *,
        targets: Iterable[Any] = (),
        knowledge: Knowledge | None = None,
    ) -> None:
        given = [as_edge(edge) for edge in ([edges] if isinstance(edges, str) else edges)]
        named = dict.fromkeys(end for edge in given for end in (edge.source, edge.target))
        self._nodes = tuple(named) if nodes is None else as_names(nodes)
        self._edges = tuple(sorted(set(given), key=operator.itemgetter(0, 2)))
        self._targets, self._knowledge = as_targets(targets), as_knowledge(knowledge)
        if len(set(self._nodes)) < len(self._nodes):
            raise InputError(f"A node is listed twice among {listing(self._nodes)}.")
        require_known("node", named, self._nodes, InputError)
        require_known("target", itertools.chain(*self._targets), self._nodes, InputError)
        self._knowledge.require_among(self._nodes)
        joined: dict[frozenset[str], Edge] = {}
        for edge in self._edges:
            if edge.mark not in self.MARKS:
                raise InputError(f"A {type(self).__name__} can't hold the edge '{edge}'.")
            if (other := joined.setdefault(frozenset((edge.source, edge.target)), edge)) != edge:
                kind = "a directed cycle" if edge.mark == other.mark == ARROW else "two edges on one pair"
                raise InputError(f"The graph has {kind}: {other} and {edge}.")
        topological_order(self._parents)

    @classmethod
    def _from_pairs(
        cls,
        names: Sequence[str],
        arrows: Any,
        lines: Any,
        nodes: tuple[str, ...],
        targets: Targets,
        knowledge: Knowledge,
    ) -> Self:
        """For a graph that is valid by construction: pairs of positions among sorted names, unchecked."""
        graph = cls.__new__(cls)
        edges = named_edges(names, arrows, lines)
        graph._nodes, graph._edges, graph._targets, graph._knowledge = nodes, tuple(edges), targets, knowledge
        return graph

    @property
    def nodes(self) -> tuple[str, ...]:
        return self._nodes

    @property
    def edges(self) -> tuple[Edge, ...]:
        return self._edges

    @property
    def targets(self) -> Targets:
        return self._targets

    @property
    def knowledge(self) -> Knowledge:
        return self._knowledge

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Graph):
            return NotImplemented
        return self.edges == other.edges and set(self.nodes) == set(other.nodes)

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it is immutable

    def __hash__(self) -> int:
        return hash((self.edges, frozenset(self.nodes)))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({[str(edge) for edge in self.edges]}, nodes={list(self.nodes)})"

    def __str__(self) -> str:
        return "\n".join(map(str, self.edges))

    def _repr_html_(self) -> str:
        from causal.graph.drawing import as_html

        return as_html(self, len(self.nodes))

    def parents(self, node: str) -> set[str]:
        return set(self._parents[self._known(node)[0]])

    def children(self, node: str) -> set[str]:
        return set(self._children[self._known(node)[0]])

    def ancestors(self, nodes: Names) -> set[str]:
        """The nodes with a directed path to any of these."""
        return reachable(self._parents, self._known(nodes))

    def descendants(self, nodes: Names) -> set[str]:
        """The nodes with a directed path from any of these."""
        return reachable(self._children, self._known(nodes))

    def markov_blanket(self, node: str) -> set[str]:
        """The adjacent nodes, and the other parents of the node's children."""
        adjacent = {end for a, _, b in self.edges if node in (a, b) for end in (a, b)}
        return adjacent.union(*(self._parents[child] for child in self.children(node))) - {node}

    def v_structures(self) -> set[tuple[str, str, str]]:
        """The triples (a, collider, b) with a → collider ← b, a and b not adjacent, and a before b."""
        joined = {frozenset((a, b)) for a, _, b in self.edges}
        return {
            (a, collider, b)
            for collider, parents in self._parents.items()
            for a, b in itertools.combinations(parents, 2)
            if frozenset((a, b)) not in joined
        }

    def to_networkx(self) -> "nx.DiGraph":
        """A directed graph, in which an undirected edge is an arc each way."""
        import networkx as nx

        graph = nx.DiGraph()
        graph.add_nodes_from(self.nodes)
        graph.add_edges_from((a, b) for a, _, b in self.edges)
        graph.add_edges_from((b, a) for a, mark, b in self.edges if mark == LINE)
        return graph

    @classmethod
    def from_networkx(cls, graph: "nx.Graph") -> Self:
        """The inverse of `to_networkx`."""
        return cls([(a, LINE if graph.has_edge(b, a) else ARROW, b) for a, b in graph.edges()], graph.nodes)

    def _known(self, nodes: Names) -> tuple[str, ...]:
        names = as_names(nodes)
        require_known("node", [name for name in names if name not in self._parents], self.nodes, InputError)
        return names

    def _links(self, pairs: Iterable[tuple[str, str]]) -> Links:
        links: dict[str, list[str]] = {node: [] for node in self.nodes}
        for node, other in pairs:
            links[node].append(other)
        return links

    @cached_property
    def _parents(self) -> Links:
        return self._links((b, a) for a, mark, b in self.edges if mark == ARROW)

    @cached_property
    def _children(self) -> Links:
        return self._links((a, b) for a, mark, b in self.edges if mark == ARROW)

    @cached_property
    def _names(self) -> list[str]:
        """Kernels number the nodes alphabetically, so the order of `nodes` decides nothing."""
        return sorted(self.nodes)

    def _pairs(self, mark: str) -> Array:
        index = {node: i for i, node in enumerate(self._names)}
        pairs = [(index[a], index[b]) for a, kind, b in self.edges if kind == mark]
        return np.array(pairs, np.int64).reshape(-1, 2)


def named_edges(names: Sequence[str], arrows: Any, lines: Any = ()) -> list[Edge]:
    """Edges from pairs of positions in `names`, in the order of those positions."""
    if not len(arrows) and not len(lines):
        return []
    tails, heads = np.concatenate([np.array(pairs, np.int64).reshape(-1, 2) for pairs in (arrows, lines)]).T
    order, labels = np.lexsort((heads, tails)), np.array(names, object)
    marks = np.array([ARROW, LINE], object)[(order >= len(arrows)).astype(np.int64)]
    return list(map(Edge._make, zip(labels[tails[order]], marks, labels[heads[order]], strict=True)))


class DAG(Graph):
    """A directed acyclic graph."""

    MARKS = (ARROW,)

    def topological_order(self) -> tuple[str, ...]:
        """The nodes, each after its parents."""
        return topological_order(self._parents)

    def active_path(self, x: Names, y: Names, given: Names = ()) -> list[str] | None:
        """The nodes of a shortest path that d-connects x and y, or None if they are d-separated."""
        sources, sinks, observed = self._known(x), set(self._known(y)), set(self._known(given))
        if shared := sinks.intersection(sources) | observed.intersection([*sources, *sinks]):
            raise InputError(f"x, y and given must not overlap, but they share {listing(sorted(shared))}.")
        return bayes_ball(self._parents, self._children, sources, sinks, observed)

    def d_separated(self, x: Names, y: Names, given: Names = ()) -> bool:
        return self.active_path(x, y, given) is None

    def independences(self, kind: str = "local") -> Iterator[Independence]:
        """The independences that the DAG implies, as (x, y, given).

        Args:
            kind: "local" gives each node's independence of its non-descendants given its parents, from which
                the rest follow. "all" gives every separation of two nodes, which are exponentially many.
        """
        require_known("kind", [kind], ("local", "all"))
        return (local_independences if kind == "local" else all_independences)(self._parents, self._children)

    @property
    def is_forest(self) -> bool:
        """Whether no node has two parents."""
        return all(len(parents) < 2 for parents in self._parents.values())

    @property
    def is_tree(self) -> bool:
        """Whether it is a connected forest."""
        return self.is_forest and len(self.edges) == len(self.nodes) - 1

    @property
    def is_polytree(self) -> bool:
        """Whether its skeleton has no cycle."""
        import networkx as nx

        return not self.nodes or bool(nx.is_forest(self.to_networkx()))

    def essential_graph(self, targets: Iterable[Any] = (), knowledge: Knowledge | None = None) -> "PDAG":
        """The DAG's equivalence class: an edge is directed if all members agree on it.

        Args:
            targets: One set of targets per experiment. An experiment directs the edges with just one
                end among its targets (Hauser and Bühlmann 2012).
            knowledge: It directs the edges whose opposite it rules out.
        """
        family, knowledge = as_targets(targets), as_knowledge(knowledge)
        allowed, _ = knowledge.masks(self._names)
        state = equivalence_class(self._pairs(ARROW), cut_edges(self._names, family) | ~allowed.T)
        edges = named_edges(self._names, *arrows_and_lines(state.graph))
        return PDAG(edges, self.nodes, targets=family, knowledge=knowledge)

    def mag(self, hidden: Names = (), selected: Names = ()) -> "PAG":
        """The maximal ancestral graph of the other nodes, if these are unseen and those chose the rows."""
        from causal.graph.pag import maximal_ancestral_graph

        return maximal_ancestral_graph(self, self._known(hidden), self._known(selected))

    def pag(self, hidden: Names = (), selected: Names = (), knowledge: Knowledge | None = None) -> "PAG":
        """The class of that ancestral graph, which is what `fci` finds with perfect tests."""
        from causal.graph.pag import partial_ancestral_graph

        return partial_ancestral_graph(self.mag(hidden, selected), as_knowledge(knowledge))

    def is_markov_equivalent(self, other: "DAG", targets: Iterable[Any] = ()) -> bool:
        """Whether observation, and experiments on these target sets, can't tell the two DAGs apart."""
        family = as_targets(targets)
        return set(self.nodes) == set(other.nodes) and (
            self.essential_graph(family) == other.essential_graph(family)
        )


class PDAG(Graph):
    """A graph of arrows and lines. It stands for its members: the DAGs with its arrows, its skeleton
    and no other v-structures."""

    MARKS = (ARROW, LINE)

    def neighbours(self, node: str) -> set[str]:
        """The nodes that a line joins to this one."""
        (node,) = self._known(node)
        return {b if a == node else a for a, mark, b in self.edges if mark == LINE and node in (a, b)}

    @cached_property
    def is_extendable(self) -> bool:
        """Whether it has any member."""
        size = len(self.nodes)
        return peel(self._working(), np.arange(size), np.empty(size, np.int64)) == size

    @cached_property
    def is_essential(self) -> bool:
        """Whether it is a whole observational equivalence class (a CPDAG)."""
        return self.is_extendable and self.to_dag().essential_graph() == self

    def apply_meek_rules(self) -> "PDAG":
        """The graph with every line directed that Meek's rules 1 to 4 compel."""
        self._require_extendable()
        graph = self._working()
        apply_meek_rules(graph, self._pairs(ARROW))
        return PDAG._from_pairs(
            self._names, *arrows_and_lines(graph), self.nodes, self.targets, self.knowledge
        )

    def to_dag(self, *, repair: bool = False) -> DAG:
        """One member. Its directions for the lines are arbitrary, and no finding.

        Args:
            repair: If there is no member, keep the skeleton and the arrows and accept new v-structures.
        """
        if not repair:
            self._require_extendable()
        graph, size = self._working(), len(self.nodes)
        place = {node: i for i, node in enumerate(topological_order(self._parents))}
        peeled, left = np.empty(size, np.int64), np.arange(size)
        while len(left):
            done = size - len(left)
            count = peel(graph, left, peeled[done:])
            if count == 0:  # the last in a topological order is a sink, though it makes a new collider
                peeled[done], count = max(left, key=lambda i: place[self._names[i]]), 1
            left = np.setdiff1d(left, peeled[done : done + count])
        pairs = np.concatenate(arrows_and_lines(graph))
        ranks = np.argsort(peeled)[pairs]
        return self._member(np.where(ranks[:, :1] > ranks[:, 1:], pairs, pairs[:, ::-1]))

    def count_dags(self) -> int:
        """The number of members, without listing them."""
        return self._members.whole.count if self.is_extendable else 0

    def dags(self) -> Iterator[DAG]:
        """All members, one at a time."""
        return map(self._numbered_member, range(self.count_dags()))

    def sample_dags(self, count: int, *, seed: int | None = None) -> list[DAG]:
        """Members drawn uniformly and independently."""
        require_count("count", count)
        self._require_extendable()
        generator, size = random.Random(seed), self.count_dags()  # the size may be past 64 bits
        return [self._numbered_member(generator.randrange(size)) for _ in range(count)]

    def _working(self) -> WorkingGraph:
        return working_graph(len(self.nodes), self._pairs(ARROW), self._pairs(LINE))

    @cached_property
    def _members(self) -> "Members":
        from causal.graph.members import Members

        return Members(self._pairs(ARROW).tolist(), self._pairs(LINE).tolist())

    def _numbered_member(self, number: int) -> DAG:
        return self._member(self._members.whole.member(number))

    def _member(self, arrows: Any) -> DAG:
        return DAG._from_pairs(self._names, arrows, (), self.nodes, self.targets, self.knowledge)

    def _require_extendable(self) -> None:
        if not self.is_extendable:
            raise InputError(
                "No DAG fits this graph: every way to direct its lines makes a cycle or a new v-structure. "
                "to_dag(repair=True) keeps its skeleton and arrows, and accepts new v-structures."
            )
