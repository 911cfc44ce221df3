"""Greedy equivalence search: GES, its interventional form GIES, and XGES."""

from collections.abc import Sequence
from typing import Any

from causal.base.arrays import Array
from causal.base.checks import as_names, require_known, suggests_options
from causal.graph.targets import differing
from causal.scores.catalogue import ScoreChoice
from causal.scores.priors import PriorChoice
from causal.search.by_score.operators import DELETE, INSERT, TURN
from causal.search.by_score.problem import ScoredProblem
from causal.search.by_score.structural_em import with_structural_em
from causal.search.by_score.walk import Walk
from causal.search.problem import KnowledgeChoice
from causal.search.result import Result

PHASES = {"forward": INSERT, "backward": DELETE, "turning": TURN}
DELETIONS_FIRST = (DELETE, TURN, INSERT)


def walk_over_classes(problem: ScoredProblem, start: Array) -> Walk:
    """Reversing a covered edge keeps the score only if both ends are scored on the same groups of rows."""
    return Walk(problem, start, differing(problem.data.groups) | ~problem.allowed.T)


@suggests_options
@with_structural_em
def ges(
    data: Any,
    *,
    score: ScoreChoice | None = None,
    prior: PriorChoice = "uniform",
    phases: Sequence[str] | None = None,
    knowledge: KnowledgeChoice = None,
    max_parents: int | None = None,
    seconds: float | None = None,
    progress: bool = True,
) -> Result:
    """Greedy equivalence search (Chickering 2002), or with targets GIES (Hauser and Bühlmann 2012).

    Forward, backward and turning phases repeat until none finds a better class.

    Args:
        data: A `Data`, a DataFrame or an array.
        score: By default BDeu for a categorical table, and otherwise BIC. It must be score-equivalent.
        prior: The structure prior.
        phases: Run just these, once each. ["forward", "backward"] is Chickering's search.
        knowledge: Required and forbidden edges, and tiers.
        max_parents: The most parents that a node may have.
        seconds: A time limit, at which the best graph so far is returned.
        progress: Whether a long search shows a bar, on a terminal or in a notebook.
    """
    names = tuple(PHASES) if phases is None else as_names(phases)
    require_known("phase", names, PHASES)
    problem = ScoredProblem(data, score, prior, knowledge, max_parents, seconds, progress=progress)
    problem.require_equivalence("ges")
    walk = walk_over_classes(problem, problem.required_arrows)

    def search() -> None:
        # Required adjacencies start in directions that no data have chosen.
        total = walk.climb([TURN] if len(problem.rules.adjacent) else [])
        while True:
            record = total
            for name in names:
                total = walk.climb([PHASES[name]])
            if phases is not None or not total > record + problem.tolerance:
                return

    problem.run(search)
    return problem.result("ges", walk.arrows(), phases=phases)


def extended_search(walk: Walk) -> None:
    """Climb with deletions first. Then force each deletion in turn, climb from there without putting the
    edge back, and keep the result if it is better, until none is."""
    record, improved = walk.climb(DELETIONS_FIRST, by_priority=True), True
    while improved and not walk.stop[0]:
        improved, best = False, walk.arrows()
        for deletion in walk.deletions():
            if walk.stop[0] or not walk.delete(deletion):
                continue
            x, y, _ = deletion
            walk.freeze(x, y)
            total = walk.climb(DELETIONS_FIRST, by_priority=True)
            walk.freeze(x, y, False)
            if total > record + walk.tolerance:
                record = max(total, walk.climb(DELETIONS_FIRST, by_priority=True))
                improved, best = True, walk.arrows()
            else:
                walk.jump(best)


@suggests_options
@with_structural_em
def xges(
    data: Any,
    *,
    score: ScoreChoice | None = None,
    prior: PriorChoice = "uniform",
    extended: bool = True,
    knowledge: KnowledgeChoice = None,
    max_parents: int | None = None,
    seconds: float | None = None,
    progress: bool = True,
) -> Result:
    """Extremely greedy equivalence search (Nazaret and Blei 2024), which escapes many local optima of GES.

    Args:
        extended: Without it, the search ends at its first local optimum, as the paper's XGES-0 does.

    The other options are those of `ges`.
    """
    problem = ScoredProblem(data, score, prior, knowledge, max_parents, seconds, progress=progress)
    problem.require_equivalence("xges")
    walk = walk_over_classes(problem, problem.required_arrows)
    problem.run(lambda: extended_search(walk) if extended else walk.climb(DELETIONS_FIRST, by_priority=True))
    return problem.result("xges", walk.arrows(), extended=extended)
