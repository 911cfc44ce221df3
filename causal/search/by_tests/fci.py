"""FCI (Spirtes, Glymour and Scheines 2000; Zhang 2008) and RFCI (Colombo et al. 2012)."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from causal.base.arrays import Array
from causal.base.checks import require_known
from causal.base.errors import DataError, listing
from causal.data.table import as_data
from causal.graph.edges import ARROW, HEAD, TAIL
from causal.graph.pag import PAG, known_marks, without_forbidden
from causal.graph.zhang import Orientation
from causal.independence.catalogue import TestChoice
from causal.independence.oracle import Oracle
from causal.kernels.threads import Crew
from causal.search.by_tests.batches import NOBODY, Pools, Questions
from causal.search.by_tests.colliders import TripleVerdicts, judge_late, judge_triples, unshielded_triples
from causal.search.by_tests.possible_dsep import separating_pools
from causal.search.by_tests.problem import TestedProblem, TestedResult
from causal.search.by_tests.skeleton import Skeleton
from causal.search.problem import KnowledgeChoice
from causal.search.result import public_search


@public_search
def fci(
    data: Any,
    *,
    alpha: float | None = None,
    test: TestChoice | None = None,
    variant: str = "fci",
    skeleton: str = "stable",
    colliders: str = "majority",
    max_depth: int | None = None,
    knowledge: KnowledgeChoice = None,
    seconds: float | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> TestedResult:
    """Learn a partial ancestral graph by conditional independence tests, allowing for hidden common causes.

    The options not listed here are those of `pc`.

    Args:
        data: A `Data`, a DataFrame, an array or an `Oracle`, without experiments.
        variant: "fci", or "rfci", which skips the search for separating sets beyond the neighbours. Its marks
            are as sound, but it may keep an edge that FCI removes.
        colliders: As in `pc`. Here a false collider is never overruled, so the default takes a vote.
        knowledge: A required edge is an arrow, and a node is no ancestor of those in earlier tiers. Since
            hidden nodes may link any pair, forbidding an edge removes nothing, and only withholds its tail.
    """
    require_known("variant", [variant], ("fci", "rfci"))
    crew, data = (
        Crew(n_jobs, seconds, progress),
        data if isinstance(data, Oracle) else as_data(data, weighted=True),
    )
    if (not isinstance(data, Oracle) and data.has_unknown_targets) or data.targeted.any():
        raise DataError(
            "fci doesn't use experiments. Keep the rows of one condition, or make the conditions an ordinary "
            "column and put it alone in the first tier of the knowledge."
        )
    problem = TestedProblem(
        data,
        knowledge,
        crew,
        alpha=alpha,
        test=test,
        max_depth=max_depth,
        skeleton=skeleton,
        colliders=colliders,
    )
    with crew.track(problem.tester.doing, 1, problem.tester.share_done):
        search = AncestralSearch(problem, problem.skeleton(possible_pairs(problem)), colliders)
        if not crew.out_of_time:
            search.fci() if variant == "fci" else search.rfci()
        if crew.out_of_time:
            problem.start_overtime(search.skeleton)
            search.stop_early()
    marks = search.orientation
    edges = without_forbidden(found := marks.edges(), problem.knowledge)
    if withheld := sorted(set(found) - set(edges)):
        problem.notes.append(
            f"The tests make these causes, which the knowledge forbids as direct ones: {listing(withheld)}. "
            "They may be indirect, and are shown as o->."
        )
    graph, reasons = PAG(edges, problem.columns, knowledge=problem.knowledge), functools.partial(why, marks)
    return problem.result(
        graph,
        search.skeleton,
        search.verdicts.ambiguous,
        marks.refused,
        reasons,
        method="fci",
        variant=variant,
    )


def possible_pairs(problem: TestedProblem) -> Array:
    """A hidden node may link any two nodes, unless neither can have a cause."""
    is_exogenous = np.isin(problem.names, problem.knowledge.exogenous)
    return ~(is_exogenous[:, None] & is_exogenous)


def why(orientation: Orientation, a: str, b: str) -> Iterator[str]:
    for other, node in ((b, a), (a, b)):
        if reason := orientation.reasons.get((other, node)):
            mark = "arrowhead" if orientation.end[other][node] == HEAD else "tail"
            yield f"the {mark} at {node} is from {reason}"


class AncestralSearch:
    """From PC's skeleton to a PAG."""

    def __init__(self, problem: TestedProblem, skeleton: Skeleton, rule: str) -> None:
        self.problem, self.skeleton, self.rule = problem, skeleton, rule
        self.index = {name: i for i, name in enumerate(problem.names)}
        self.discriminating: dict[tuple[str, ...], list[int]] = {}  # each path used, and the set of its ends

    def fci(self) -> None:
        self.start(judge_triples(self.skeleton, "contrast"))
        self.orientation.complete(None)
        crew, colliders = self.problem.crew, self.problem.named(self.verdicts.colliders)
        pools = crew.run(separating_pools, self.orientation, colliders, crew)
        if self.retest(pools) or self.rule != "contrast":
            self.start(judge_triples(self.skeleton, self.rule, beyond_neighbours=True))
        if not crew.out_of_time:
            self.orientation.complete(self.is_collider)

    def rfci(self) -> None:
        """Before a set decides a mark, it must leave the edges of that triple or path dependent."""
        while not self.problem.crew.out_of_time:
            triples = unshielded_triples(self.skeleton, self.skeleton.neighbours())
            sets = self.skeleton.records.on(triples[:, ::2]).sets
            edges = np.concatenate([triples[:, :2], triples[:, 1:]])
            if self.skeleton.retest(Questions.one_each(np.sort(edges)), Pools.of_sets(np.tile(sets, (2, 1)))):
                continue
            self.start(judge_triples(self.skeleton, self.rule, beyond_neighbours=True))
            self.orientation.complete(self.is_collider)
            names, paths = self.problem.names, self.discriminating.items()
            doubts = [
                (*edge, [names[z] for z in given])
                for path, given in paths
                for edge in itertools.pairwise(path)
            ]
            if not self.retest(doubts):
                return

    def stop_early(self) -> None:
        """Rules 1 to 3 only reason about ancestors, so spurious edges don't mislead them."""
        verdicts, nothing = judge_late(self.skeleton), np.empty((0, 3), np.int64)
        self.start(verdicts or TripleVerdicts(nothing, nothing))
        if verdicts and not self.problem.crew.out_of_time:
            self.orientation.complete(None)

    def start(self, verdicts: TripleVerdicts) -> None:
        """All circles, but for the marks of knowledge and of unshielded colliders."""
        problem, names = self.problem, self.problem.names
        pairs = [(names[a], names[b]) for a, b in self.skeleton.strongest_first().tolist()]
        self.verdicts, self.discriminating = verdicts, {}
        self.orientation = marks = Orientation(pairs, problem.named(verdicts.ambiguous))
        for a, mark, b in known_marks(marks, problem.knowledge):
            marks.put(b, a, HEAD, TAIL if mark == ARROW else None, "knowledge")
        for a, b, c in problem.named(verdicts.colliders):
            for end in (a, c):
                if not marks.put(b, end, HEAD, None, f"the collider {a} *-> {b} <-* {c}"):
                    marks.ambiguous |= {(a, b, c), (c, b, a)}

    def is_collider(self, path: list[str]) -> bool:
        (given,) = self.skeleton.records.on(np.array([[self.index[path[0]], self.index[path[-1]]]])).sets
        self.discriminating[tuple(path)] = given[given != NOBODY].tolist()
        return self.index[path[-2]] not in given

    def retest(self, pools: list[tuple[str, str, list[str]]]) -> bool:
        """Try each edge given the subsets of its pool. Returns whether any went."""
        pairs = np.array([sorted((self.index[a], self.index[b])) for a, b, _ in pools], np.int64).reshape(
            -1, 2
        )
        lists = [[self.index[node] for node in pool] for *_, pool in pools]
        return self.skeleton.retest(Questions.one_each(pairs), Pools.of_lists(lists))
