"""DAGs, and the partially directed graphs that stand for sets of them."""

import random
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from causal.base.checks import require_count, require_known
from causal.base.errors import InputError, listing
from causal.base.memory import require_memory
from causal.graph.base import Graph, Names, named_edges
from causal.graph.compiled.essential import equivalence_class
from causal.graph.compiled.extension import peel
from causal.graph.compiled.meek import apply_meek_rules
from causal.graph.compiled.working import WorkingGraph, arrows_and_lines, working_graph
from causal.graph.edges import ARROW, LINE
from causal.graph.knowledge import Knowledge, as_knowledge
from causal.graph.paths import bayes_ball, topological_order
from causal.graph.targets import as_targets, cut_edges
from causal.graph.transformations import Independence, all_independences, local_independences

if TYPE_CHECKING:
    from causal.graph.compiled.members import Members
    from causal.graph.pag import PAG

__all__ = ["DAG", "PDAG", "Graph", "Names", "named_edges"]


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
        family, knowledge = as_targets(targets), as_knowledge(knowledge).resolved(self.nodes)
        require_room(size := len(self.nodes))
        pinned = cut_edges(self._names, family) if family else np.zeros((size, size), np.bool_)
        tails, heads = (arrows := self._pairs(ARROW)).T
        if knowledge:
            allowed, _ = knowledge.masks(self._names)
            pinned[tails, heads] |= ~allowed[heads, tails]
        state = equivalence_class(arrows, pinned, grows=False)
        edges = named_edges(self._names, *arrows_and_lines(state.graph))
        return PDAG(edges, self.nodes, targets=family, knowledge=knowledge)

    def mag(self, hidden: Names = (), selected: Names = ()) -> "PAG":
        """The maximal ancestral graph of the other nodes, if these are unseen and those chose the rows."""
        from causal.graph.pag import maximal_ancestral_graph

        return maximal_ancestral_graph(self, self._known(hidden), self._known(selected))

    def pag(self, hidden: Names = (), selected: Names = (), knowledge: Knowledge | None = None) -> "PAG":
        """The class of that ancestral graph, which is what `fci` finds with perfect tests."""
        from causal.graph.pag import partial_ancestral_graph

        mag = self.mag(hidden, selected)
        return partial_ancestral_graph(mag, as_knowledge(knowledge).resolved(mag.nodes, self.nodes))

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
        return set(self._neighbours[self._known(node)[0]])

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
        require_room(len(self.nodes))
        return working_graph(len(self.nodes), self._pairs(ARROW), self._pairs(LINE), grows=False)

    @cached_property
    def _members(self) -> "Members":
        from causal.graph.compiled.members import Members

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


def require_room(size: int) -> None:
    """Kernels keep a graph as matrices."""
    require_memory(6 * size**2, f"The equivalence class of {size:,} nodes", "Take its parts one at a time.")
