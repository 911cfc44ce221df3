"""The best graph in which no node has more than one parent."""

from typing import Any

import numpy as np

from causal.base.arrays import Array
from causal.base.checks import require_count
from causal.graph.compiled.working import pairs_where
from causal.kernels.threads import Crew
from causal.model.defaults import TREES
from causal.scores.cache import look_up
from causal.scores.catalogue import ScoreChoice
from causal.scores.priors import PriorChoice
from causal.search.by_score.problem import ScoredProblem
from causal.search.by_score.solving import Request, solve
from causal.search.problem import KnowledgeChoice
from causal.search.result import Result, public_search


@public_search
def chow_liu(
    data: Any,
    *,
    score: ScoreChoice | None = None,
    prior: PriorChoice | None = None,
    knowledge: KnowledgeChoice = None,
    max_parents: int | None = None,
    seconds: float | None = None,
    progress: bool = True,
) -> Result:
    """The best forest. With score=BIC(penalty=0), the tree of the highest likelihood (Chow and Liu 1968).

    The options are those of `ges`. Targets and knowledge make the weights of a → b and b → a differ, so
    the tree is found as an optimal branching.
    """
    max_parents = 1 if max_parents is None else max_parents
    require_count("max_parents", max_parents)
    return solve(
        best_forest,
        data,
        Request(TREES, score, prior, knowledge, min(max_parents, 1)),
        Crew(1, seconds, progress),
    )


def best_forest(problem: ScoredProblem) -> Result:
    problem.insist_on_exact_gains()
    size, families = problem.size, problem.families(slots=1)
    weights = np.full((size, size + 1), -np.inf)  # the last column stands for no parent
    weights[:, size] = problem.tolerance

    def weigh() -> None:
        for node in range(size):
            if not problem.crew.stop[0]:
                weights[node, :size] = families.gains[look_up(families, node, np.empty(0, np.int64))]

    problem.run(weigh)
    weights[~np.isfinite(weights)] = -np.inf
    if problem.adjacent.any():
        # No two branchings differ by more than this, so the heaviest has all the required adjacencies.
        bonus = 1 + 2 * np.abs(weights).max(axis=1, initial=0, where=np.isfinite(weights)).sum()
        possible = problem.adjacent & problem.allowed.T & (problem.capacity > 0)[:, None]
        unweighed = possible & (weights[:, :size] == -np.inf)  # as when time ran out
        weights[:, :size][unweighed] = 0
        weights[:, :size][problem.adjacent] += bonus
    parents, children = pairs_where(problem.required).T
    weights[children] = -np.inf
    weights[children, parents] = 0
    arrows = [(parent, node) for node, parent in enumerate(best_branching(weights)) if parent < size]
    return problem.result("chow_liu", arrows)


def best_branching(weights: Array) -> list[int]:
    """Each node's parent in the heaviest tree below the root, given weights[child, parent].

    Chu, Liu and Edmonds: follow the best incoming edges, and contract each cycle that they make into one
    node. An edge into it weighs what it gains over the cycle's edge that it would replace.
    """
    size = len(weights)
    # For each part, and each node outside it: the weight of the best edge from there, and its child.
    rows = {node: (weights[node].copy(), np.full(size + 1, node)) for node in range(size)}
    part_of, outer, rooted = np.arange(size + 1), {}, {size}
    entry: dict[int, tuple[int, int]] = {}
    newest = size
    for start in range(size):
        path = [int(part_of[start])]
        while path[-1] not in rooted:
            row, children = rows[part := path[-1]]
            row[part_of == part] = -np.inf
            tail = int(row.argmax())
            entry[part] = (tail, int(children[tail]))
            row -= row[tail]
            if (above := int(part_of[tail])) in path:
                path, cycle = path[: path.index(above)], path[path.index(above) :]
                above = newest = newest + 1
                into, at = (np.stack(parts) for parts in zip(*map(rows.pop, cycle), strict=True))
                rows[newest] = (into.max(axis=0), at[into.argmax(axis=0), np.arange(size + 1)])
                part_of[np.isin(part_of, cycle)] = newest
                outer.update(dict.fromkeys(cycle, newest))
            path.append(above)
        rooted.update(path)
    parents, replaced = [size] * size, set()
    for part in sorted(entry, reverse=True):
        if part not in replaced:
            tail, inside = entry[part]
            parents[inside] = tail
            while inside != part:
                replaced.add(inside)
                inside = outer[inside]
    return parents
