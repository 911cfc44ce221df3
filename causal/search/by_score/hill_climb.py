"""Hill climbing over DAGs, with a tabu list and restarts."""

import collections
import itertools
from typing import Any

import numpy as np

from causal.base.arrays import Array
from causal.base.checks import require_count, require_known
from causal.base.errors import InputError
from causal.base.seeds import generator
from causal.graph.compiled.working import pairs_where
from causal.graph.graphs import DAG, PDAG
from causal.graph.paths import topological_order
from causal.kernels.jit import kernel
from causal.kernels.threads import Crew
from causal.model.defaults import DAGS
from causal.scores.cache import Families, family
from causal.scores.catalogue import ScoreChoice
from causal.scores.priors import PriorChoice
from causal.search.by_score.classes.walk import ALL_KINDS, Walk
from causal.search.by_score.problem import ScoredProblem
from causal.search.by_score.solving import Request, solve
from causal.search.problem import KnowledgeChoice
from causal.search.result import Result, public_search

THOROUGH_TABU = 100  # enough to undo most of the edges that make up for an early arrow the wrong way
TEXTBOOK_TABU = 10
MOST_FOR_TABU = 100  # variables. With more, each move that loses takes long to find.
TIED_STRENGTHS = 1e4  # tolerances within which two nodes depend equally on the rest


@public_search
def hill_climb(
    data: Any,
    *,
    score: ScoreChoice | None = None,
    prior: PriorChoice | None = None,
    tabu: int | None = None,
    restarts: int = 0,
    start: DAG | PDAG | None = None,
    knowledge: KnowledgeChoice = None,
    max_parents: int | None = None,
    seconds: float | None = None,
    seed: int | None = 0,
    progress: bool = True,
) -> Result:
    """Add, delete or reverse the best arrow, for as long as the score rises.

    Args:
        tabu: At a local optimum, go on for up to this many moves without a new best, leaving the pairs of
            the last that many moves alone. 0 is plain hill climbing. By default 100. With a score or a prior
            that you name, 10, or 0 past 100 variables.
        restarts: How often to strip the edges off a few random nodes of the best graph, and climb again.
        start: The graph to start from, less what the knowledge forbids. By default, the empty one.
        seed: For the restarts.

    The other options are those of `ges`, and the score need not be score-equivalent.
    """
    require_count("restarts", restarts)
    if tabu is not None:
        require_count("tabu", tabu)

    def search(problem: ScoredProblem) -> Result:
        length = usual_tabu(problem) if tabu is None else tabu
        walk = Walk(problem, start_arrows(problem, start), np.ones_like(problem.allowed))
        arrows = problem.run(climb_with_restarts, problem, walk, length, restarts, generator(seed))
        return problem.result("hill_climb", arrows, tabu=length, restarts=restarts, seed=seed)

    return solve(
        search, data, Request(DAGS, score, prior, knowledge, max_parents, seed), Crew(1, seconds, progress)
    )


def usual_tabu(problem: ScoredProblem) -> int:
    if problem.model is not None:
        return THOROUGH_TABU
    return TEXTBOOK_TABU if problem.size <= MOST_FOR_TABU else 0


def climb_with_restarts(
    problem: ScoredProblem, walk: Walk, tabu: int, restarts: int, rng: np.random.Generator
) -> Array:
    # A first arrow scores the same either way, and a wrong one is costly. Effects tend to depend on
    # more variables than their causes do, so they win such ties.
    partners, strength = np.zeros((2, problem.size))
    weigh_dependence(walk.state.families, partners, strength, walk.stop)
    strength = np.round(strength / (TIED_STRENGTHS * problem.tolerance))
    walk.state.children[:] = np.lexsort((-strength, -partners))
    best, record = tabu_search(walk, tabu)
    for _ in itertools.takewhile(lambda _: not walk.stop[0], range(restarts)):
        stripped = rng.choice(problem.size, round(np.log(problem.size)) + 1, replace=False)
        is_required = problem.required[*best.T] | problem.adjacent[*best.T]
        walk.jump(best[~np.isin(best, stripped).any(axis=1) | is_required])
        found, total = tabu_search(walk, tabu)
        if total > record + problem.tolerance:
            best, record = found, total
    return best


@kernel
def weigh_dependence(families: Families, partners: Array, strength: Array, stop: Array) -> None:
    """For each node, how many others would help it as its only parent, and by how much in all."""
    for node in range(len(partners)):
        if not stop[0]:
            for gain in families.gains[family(families, node, families.sorted_parents[:0])]:
                if gain > 0:
                    partners[node] += 1
                    strength[node] += gain


def tabu_search(walk: Walk, length: int) -> tuple[Array, float]:
    """The arrows of the best DAG that the walk passes, and its score."""
    record = walk.climb(ALL_KINDS)
    best, idle = walk.arrows(), 0
    recent: collections.deque[tuple[int, int]] = collections.deque()

    def freeze(x: int, y: int, frozen: bool) -> None:
        walk.freeze(x, y, frozen)
        walk.freeze(y, x, frozen)

    while idle < length:
        x, y, total = walk.step()
        if x < 0:
            break
        recent.append((x, y))
        freeze(x, y, True)
        if len(recent) > length:
            freeze(*recent.popleft(), False)
        idle += 1
        if total > record + walk.tolerance:
            best, record, idle = walk.arrows(), total, 0
    for x, y in recent:
        freeze(x, y, False)
    walk.jump(best)
    total = walk.climb(ALL_KINDS)  # a move that was tabu may still improve it
    return walk.arrows(), total


def start_arrows(problem: ScoredProblem, start: DAG | PDAG | None) -> Array:
    if start is None:
        return problem.required_arrows
    if not isinstance(start, DAG | PDAG):
        raise InputError(f"start must be a DAG or a PDAG, not a {type(start).__name__}.")
    require_known("node of the start graph", start.nodes, problem.columns)
    index = {name: i for i, name in enumerate(problem.names)}
    edges = (start if isinstance(start, DAG) else start.to_dag()).edges
    arrows = {(index[a], index[b]) for a, _, b in edges if a in index and b in index}
    arrows = {arrow for arrow in arrows if problem.allowed[arrow]}
    arrows |= {(a, b) for a, b in pairs_where(problem.required).tolist()}
    parents: dict[str, list[str]] = {}
    for a, b in arrows:
        parents.setdefault(problem.names[b], []).append(problem.names[a])
    topological_order(parents, "The start graph, with the required edges,")
    pairs = np.array(sorted(arrows), np.int64).reshape(-1, 2)
    problem.require_capacity(pairs, "The start graph")
    return problem.with_adjacencies(pairs, "The start graph")
