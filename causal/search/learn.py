"""The default: the method, score and penalty that suit the table. docs/speed.md has the evidence."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

from causal.base.arrays import Array
from causal.base.checks import suggests_options
from causal.base.clock import clock
from causal.data.table import Data, as_data
from causal.kernels.threads import Crew
from causal.scores.catalogue import ScoreChoice
from causal.scores.named import BIC, BDeu, BDmix
from causal.scores.priors import EdgePenalty, PriorChoice
from causal.search.by_score.ges import DELETIONS_FIRST, walk_over_classes
from causal.search.by_score.operators import DELETE
from causal.search.by_score.order_search import search_orders, usual_restarts
from causal.search.by_score.problem import ScoredProblem
from causal.search.by_score.structural_em import with_structural_em
from causal.search.by_tests.changes import with_targets_found
from causal.search.misfit import misfit
from causal.search.problem import KnowledgeChoice
from causal.search.pruning import Doubt
from causal.search.result import Result

# However poorly the model fits, an edge that explains 3% of its child's residual variance pays for itself.
MOST_MISFIT_PER_ROW = 0.015


@suggests_options
@with_structural_em
def learn(
    data: Any,
    *,
    score: ScoreChoice | None = None,
    prior: PriorChoice | None = None,
    knowledge: KnowledgeChoice = None,
    max_parents: int | None = None,
    seconds: float | None = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Result:
    """Learn an equivalence class by order search, with a score and a prior chosen for this table.

    The result's `options` and `notes` say what was chosen. The options are those of `order_search`; a
    score or a prior that you give is used as it is.
    """
    crew = Crew(n_jobs, seconds, progress)
    data = with_targets_found(as_data(data), crew, alpha=0.01, test=None, max_depth=3)
    deadline = crew.deadline

    def prepare(score: ScoreChoice, prior: PriorChoice) -> ScoredProblem:
        problem = ScoredProblem(
            data, score, prior, knowledge, max_parents, seconds, n_jobs, progress=progress
        )
        problem.crew.deadline = deadline
        return problem

    def climb(score: ScoreChoice, prior: PriorChoice, kinds: Sequence[int], start: Array | None) -> Array:
        problem = prepare(score, prior)
        walk = walk_over_classes(problem, problem.required_arrows if start is None else start)
        problem.run(walk.climb, kinds, True)
        return walk.arrows()

    def search(score: ScoreChoice, prior: PriorChoice, prune: bool = False) -> Result:
        # On categorical tables, a greedy class search starts better than a greedy order.
        start = climb(BDeu(), "sparse", DELETIONS_FIRST, None) if data.kind == "categorical" else None
        problem, restarts = prepare(score, prior), affordable_restarts(data)
        arrows = search_orders(problem, restarts, seed, start)
        if prune and len(kept := climb(Doubt(), "uniform", [DELETE], arrows)) < len(arrows):
            problem.notes.append(
                f"Left out {len(arrows) - len(kept)} edges that the score wanted, and tests doubt."
            )
            arrows = kept
        return problem.result("order_search", arrows, restarts=restarts, seed=seed)

    if score is None and prior is None and data.kind == "categorical":
        # Tests would pass over the rows of experiments, and drawn cells would dilute them.
        is_plain = len(data.sizes) == 1 and not data.targeted.any() and not data.is_completed
        return search(BDmix(), "sparse", prune=is_plain)
    default = BDmix() if data.kind == "categorical" else BIC()
    result = search(default if score is None else score, "sparse" if prior is None else prior)
    if score is not None or prior is not None or not data.has_rows or clock.now() > deadline:
        return result
    curvature, other = misfit(data, result.graph)
    if curvature > 2 + 4 * other:
        better = search(BIC(degree=3), "sparse")
        note = "The residuals of a linear model were curved, so each parent acts through a curve."
    elif (extra := round(min(curvature + other, MOST_MISFIT_PER_ROW * data.rows), 1)) > 2:
        better = search(BIC(), EdgePenalty(round(math.log(len(data.variables) - 1) + extra, 1)))
        note = (
            f"A linear model with constant noise misses about {extra} of log-likelihood per edge, so edges "
            "that add less than that were left out. prior='sparse' keeps them."
        )
    else:
        return result
    if clock.now() > deadline:  # a finished search beats half of one
        return result
    return dataclasses.replace(
        better, notes=(*better.notes, note), evaluations=result.evaluations + better.evaluations
    )


def affordable_restarts(data: Data) -> int:
    """The usual number, or fewer where each one is costly. The clock plays no part, so results repeat."""
    size = len(data.variables)
    if data.kind == "categorical":  # on the standard networks, more raise the score but not the accuracy
        return int(min(20, 1e7 / (float(data.codes.states.sum()) ** 2 * data.rows)))
    return int(min(usual_restarts(size), 1e7 / size**2))
