"""How experiments split an equivalence class.

Two members stay equivalent if they agree on each cut edge: one with just one end among some experiment's
targets (Hauser and Bühlmann 2012). So the classes come from directing a cut edge both ways and running
Meek's rules, bucket by bucket, until none is left undirected.

Only cut edges are sure to be directed. Any other undirected edge is covered in some member (Chickering 1995),
and reversing it there gives a member that the experiments can't tell from the first.
"""

import functools
import math
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from causal.base.checks import require_known, suggests_options
from causal.base.errors import InputError, listing
from causal.design.recursion import solve
from causal.graph.compiled.members import Members, Pair, Pairs, into_buckets
from causal.graph.edges import ARROW, LINE, Edge
from causal.graph.findings import as_graph, notes_of
from causal.graph.graphs import DAG, PDAG
from causal.graph.targets import Targets, as_targets

Sizes = Counter[int]  # how many classes have each size
CLASS_KINDS: tuple[type[DAG | PDAG], ...] = (DAG, PDAG)
MOST_WORK = 1_500_000  # edges in all cases of one bucket
WORK_OF_A_CASE = 100  # its fixed cost, in edges
MOST_SIZES = 1_000_000  # pairs of distinct sizes in a product


class TooManyCases(InputError):
    """Counting would take more than some seconds."""


class Shape(NamedTuple):
    """A bucket without its names, so that cases which mirror each other are solved once."""

    kinds: tuple[int, ...]  # a bit for each experiment that targets the node
    arrows: Pairs
    lines: Pairs


class BucketSplit(NamedTuple):
    sizes: Sizes
    undirected: frozenset[Pair]  # the edges that no class directs


def shape_of(kinds: Mapping[int, int], arrows: Pairs, lines: Pairs) -> tuple[Shape, list[int]]:
    """The shape, and the bucket's node at each of its places."""
    tails, heads = Counter(a for a, _ in arrows), Counter(b for _, b in arrows)
    degrees = Counter(end for line in lines for end in line)
    nodes = sorted(degrees, key=lambda v: (-tails[v] - heads[v], heads[v], -kinds[v], degrees[v], v))
    place = {node: i for i, node in enumerate(nodes)}
    placed = tuple(sorted((place[a], place[b]) for a, b in arrows))
    return Shape(tuple(kinds[v] for v in nodes), placed, tuple(sorted(renamed(lines, place)))), nodes


def renamed(lines: Iterable[Pair], name: Mapping[int, int] | list[int]) -> set[Pair]:
    return {(name[a], name[b]) if name[a] < name[b] else (name[b], name[a]) for a, b in lines}


def product(first: Sizes, second: Sizes) -> Sizes:
    """Of two independent parts."""
    if len(first) * len(second) > MOST_SIZES:
        raise TooManyCases("The classes have too many different sizes to list. Ask about fewer targets.")
    sizes: Sizes = Counter()
    for size, classes in first.items():
        for other, others in second.items():
            sizes[size * other] += classes * others
    return sizes


def members(sizes: Sizes) -> int:
    return sum(size * classes for size, classes in sizes.items())


def entropy(sizes: Sizes) -> float:
    total = members(sizes)
    return sum(size * n / total * (math.log(total) - math.log(size)) for size, n in sizes.items())


class ClassBuckets:
    """A class as its buckets, which experiments split independently of each other.

    Attributes:
        graph: With Meek's rules applied.
        edges: The directed and the undirected edges inside each bucket, as positions in `names`.
        of_node: The bucket of each node that has an undirected edge.
    """

    def __init__(self, graph: DAG | PDAG) -> None:
        given = PDAG(graph.edges, graph.nodes, targets=graph.targets, knowledge=graph.knowledge)
        self.graph, self.names = given.apply_meek_rules(), sorted(graph.nodes)
        self.index = {name: i for i, name in enumerate(self.names)}
        arrows, lines = (
            [(self.index[a], self.index[b]) for a, mark, b in self.graph.edges if mark == wanted]
            for wanted in (ARROW, LINE)
        )
        _, self.edges = into_buckets(arrows, lines)
        self.of_node = {end: i for i, (_, own) in enumerate(self.edges) for line in own for end in line}
        self._known: dict[Shape, BucketSplit] = {}
        self._work = 0

    def outcome(self, bucket: int, kinds: Counter[int]) -> BucketSplit:
        shape, nodes = shape_of(kinds, *self.edges[bucket])
        self._work = 0
        sizes, undirected = solve(self._branch, shape, self._known)
        return BucketSplit(sizes, frozenset(renamed(undirected, nodes)))

    def _branch(self, shape: Shape) -> Generator[Shape, BucketSplit, BucketSplit]:
        kinds, arrows, lines = shape
        cut = [(a, b) for a, b in lines if kinds[a] != kinds[b]]
        if not cut:  # all members stay in one class
            return BucketSplit(Counter({Members(arrows, lines).whole.count: 1}), frozenset(lines))
        if len(cut) == len(lines):  # each member is a class of its own
            return BucketSplit(Counter({1: Members(arrows, lines).whole.count}), frozenset())
        self._work += WORK_OF_A_CASE + len(arrows) + len(lines)
        if self._work > MOST_WORK:
            raise TooManyCases(
                "These targets split a large, dense undirected part of the graph into too many cases to "
                "count. Ask about fewer targets at a time."
            )
        sizes: Sizes = Counter()
        undirected, others = set(lines), [line for line in lines if line != cut[0]]
        for arrow in (cut[0], cut[0][::-1]):
            own, left = Counter({1: 1}), set[Pair]()
            for edges in into_buckets([*arrows, arrow], others)[1]:
                smaller, nodes = shape_of(dict(enumerate(kinds)), *edges)
                outcome = yield smaller
                own = product(own, outcome.sizes)
                left |= renamed(outcome.undirected, nodes)
            sizes += own
            undirected &= left
        return BucketSplit(sizes, frozenset(undirected))


class Split:
    """What a family of experiments would reveal about the members of a class.

    Attributes:
        targets: A set for each experiment.
        sure: The undirected edges that get a direction, whichever member is true.
        notes: Those of the result whose class this is.
    """

    def __init__(self, buckets: ClassBuckets, targets: Targets, notes: tuple[str, ...] = ()) -> None:
        self._buckets, self.targets, self.notes = buckets, targets, notes
        self._kinds: Counter[int] = Counter()
        for experiment, group in enumerate(targets):
            self._kinds.update({buckets.index[node]: 1 << experiment for node in group})
        self.sure = tuple(filter(self._is_cut, buckets.graph.edges))

    def __repr__(self) -> str:
        experiments = listing("+".join(group) for group in self.targets) or "no experiment"
        summary = f"<Split by {experiments}: sure to direct {listing(self.sure) or 'no edge'}>"
        return "\n".join([summary, *(f"# {note}" for note in self.notes)])

    @functools.cached_property
    def possible(self) -> tuple[Edge, ...]:
        """The other undirected edges that get a direction if certain members are true."""
        names, edges = self._buckets.names, self._buckets.graph.edges
        never = {(names[a], LINE, names[b]) for outcome in self._outcomes for a, b in outcome.undirected}
        return tuple(e for e in edges if e.mark == LINE and e not in never and not self._is_cut(e))

    @functools.cached_property
    def sizes(self) -> Sizes:
        """How many classes there are of each size, the largest first."""
        sizes = functools.reduce(product, (outcome.sizes for outcome in self._outcomes), Counter({1: 1}))
        return Counter(dict(sorted(sizes.items(), reverse=True)))

    @property
    def count(self) -> int:
        """The number of classes."""
        return math.prod(outcome.sizes.total() for outcome in self._outcomes)

    @property
    def largest(self) -> int:
        """The members that remain in the worst case."""
        return math.prod(max(outcome.sizes) for outcome in self._outcomes)

    @property
    def entropy(self) -> float:
        """The expected information in nats, if all members are equally likely."""
        return math.fsum(entropy(outcome.sizes) for outcome in self._outcomes)

    def classes(self) -> Iterator[PDAG]:
        """The classes, one at a time. `count_dags()` gives the size of each."""
        graph = self._buckets.graph
        targets, stack = (*graph.targets, *self.targets), [graph.edges]
        while stack:
            case = PDAG(stack.pop(), graph.nodes, targets=targets, knowledge=graph.knowledge)
            case = case.apply_meek_rules()
            if (line := next(filter(self._is_cut, case.edges), None)) is None:
                yield case
            else:
                others, (a, _, b) = [edge for edge in case.edges if edge != line], line
                stack += [(*others, Edge(b, ARROW, a)), (*others, Edge(a, ARROW, b))]

    @functools.cached_property
    def _outcomes(self) -> list[BucketSplit]:
        return [self._buckets.outcome(i, self._kinds) for i in range(len(self._buckets.edges))]

    def _is_cut(self, edge: Edge) -> bool:
        index = self._buckets.index
        return edge.mark == LINE and self._kinds[index[edge.source]] != self._kinds[index[edge.target]]


@suggests_options
def split_class(graph: Any, targets: Iterable[Any]) -> Split:
    """What experiments would reveal: the edges that they direct, and the classes that they leave.

    Args:
        graph: The class that is known so far: a PDAG, a `Result` or a `Bootstrap`.
        targets: A set of targets for each experiment, as in [["a"], ["b", "c"]].
    """
    buckets, family = ClassBuckets(as_graph(graph, "split_class", CLASS_KINDS)), as_targets(targets)
    require_known("target", (node for group in family for node in group), buckets.graph.nodes, InputError)
    return Split(buckets, family, notes_of(graph))
