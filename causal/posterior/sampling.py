"""The public ways to a posterior."""

import dataclasses
import functools
from typing import Any

from causal.base.arrays import Array
from causal.base.checks import require_count, require_known, require_number, suggests_options
from causal.base.errors import InputError, OptionError
from causal.base.memory import free_memory, require_memory
from causal.base.seeds import generator
from causal.data.table import as_data
from causal.kernels.threads import Crew
from causal.posterior.draws import Draws, most_parents
from causal.posterior.exact import sums as exact
from causal.posterior.mcmc.sampler import USUAL_DRAWS, Budget, Sampler
from causal.posterior.posterior import Exact, Posterior
from causal.posterior.state import CHAINS, State, dispersed_start
from causal.scores.cache import Rules
from causal.scores.catalogue import ScoreChoice
from causal.scores.priors import PriorChoice
from causal.scores.subsets import all_others, prior_tables
from causal.search.by_score.problem import ScoredProblem
from causal.search.problem import KnowledgeChoice

PATIENCE = 300  # seconds, when no budget is given
EXACT_PATIENCE = 90  # seconds on one core, past which "auto" turns to MCMC unless it is given longer
MOST_VARIABLES = 2000
DEFAULT_SCORES = {"continuous": "bge", "categorical": "bdeu", "mixed": "bic"}


@suggests_options
def sample_posterior(
    data: Any,
    *,
    score: ScoreChoice | None = None,
    prior: PriorChoice = "sparse",
    max_parents: int | None = None,
    knowledge: KnowledgeChoice = None,
    method: str = "auto",
    seconds: float | None = None,
    draws: int | None = None,
    tolerance: float | None = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Posterior:
    """Draw DAGs from p(G | D). Read `converged` before you trust the result.

    Args:
        score: The log marginal likelihood of a family. By default BGe, BDeu or, for a mixed table, BIC.
        prior: Over DAGs: "sparse", "uniform", "fair" or a prior object.
        max_parents: A cap. There is none by default.
        method: "exact", "mcmc", or "auto", which is exact where that fits the time and the memory.
        seconds: A budget. With neither this nor `draws`, MCMC gives up after five minutes.
        draws: How many DAGs to draw, if exact; 10,000 by default. For MCMC, a budget.
        tolerance: MCMC stops once its checks pass and no edge's standard error is above this. By default
            0.0075, rising to 0.02 as the run grows costly.
        n_jobs: The number of threads, by default one per core. The result doesn't depend on it.
        progress: Show a bar on a terminal. Ctrl-C ends MCMC, and keeps the draws so far.
    """
    require_known("method", [method], ("auto", "exact", "mcmc"))
    budget = as_budget(draws, tolerance)
    problem = prepare(data, score, prior, knowledge, max_parents, seconds, n_jobs, progress)
    if method == "exact":
        return solve(problem, False, draws, seed)
    if method == "auto" and fits_exactly(problem):
        try:
            return solve(problem, False, draws, seed)
        except exact.OutOfTime:  # the estimate was too hopeful, and a rough answer beats none
            assert seconds is not None
            problem = prepare(
                problem.data, score, prior, knowledge, max_parents, seconds / 4, n_jobs, progress
            )
    # With few draws, each is given more sweeps, so that they are nearly independent.
    spacing = 1 if draws is None else min(max(40_000 // draws, 1), 16)
    limit_time(problem.crew, draws)
    require_memory(500 * problem.size**2, f"Sampling over {problem.size:,} variables", "Use fewer columns.")
    return sample(problem, dispersed_start(problem, seed, spacing), budget, None, seed)


@suggests_options
def exact_posterior(
    data: Any,
    *,
    score: ScoreChoice | None = None,
    prior: PriorChoice = "sparse",
    order_modular: bool = False,
    max_parents: int | None = None,
    knowledge: KnowledgeChoice = None,
    seconds: float | None = None,
    draws: int | None = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Posterior:
    """The exact probabilities of edges and ancestors, the evidence, and independent draws.

    The time triples with each variable, and is some ten seconds for 20.

    Args:
        order_modular: Also weigh each DAG by its number of topological orders, as Koivisto and Sood (2004)
            do. This favours some members of a class over others, and is here because papers use it.

    The other options are those of `sample_posterior`.
    """
    as_budget(draws, None)
    if not isinstance(order_modular, bool):
        raise OptionError(f"order_modular must be true or false, not {order_modular!r}.")
    problem = prepare(data, score, prior, knowledge, max_parents, seconds, n_jobs, progress)
    return solve(problem, order_modular, draws, seed)


@suggests_options
def continue_sampling(
    posterior: Posterior,
    data: Any,
    *,
    score: ScoreChoice | None = None,
    seconds: float | None = None,
    draws: int | None = None,
    tolerance: float | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Posterior:
    """Run a posterior's chains further, on the same data and with the same model.

    Args:
        score: Needed only for a saved run whose score is a function, which a file can't hold.
        draws: A budget of further draws.
    """
    if not isinstance(posterior, Posterior) or posterior._state is None:
        raise InputError("Only a posterior from MCMC can be continued. An exact one has nothing to gain.")
    budget = as_budget(draws, tolerance)
    model, kept = posterior.options, posterior._draws
    if (score := model["score"] if score is None else score) is None or model["prior"] is None:
        raise OptionError("This run's score or prior was code of your own. Pass the same `score` again.")
    problem = prepare(
        data, score, model["prior"], posterior.knowledge, model["max_parents"], seconds, n_jobs, progress
    )
    last = len(posterior) - 1
    if (problem.names, problem.targets) != (posterior._names, posterior.targets) or (
        abs(problem.score_of(kept.arrows(last)) - kept.scores[last]) > 1e3 * problem.tolerance
    ):
        raise InputError("These are not the data, or this is not the score, that the run began with.")
    limit_time(problem.crew, draws)
    budget = budget._replace(draws=draws and draws + len(posterior))
    whole_rounds = kept.last(len(posterior) // CHAINS * CHAINS) if len(posterior) >= CHAINS else None
    return sample(problem, posterior._state, budget, whole_rounds, model["seed"])


def as_budget(draws: int | None, tolerance: float | None) -> Budget:
    if draws is not None:
        require_count("draws", draws, 1)
    if tolerance is not None:
        require_number("tolerance", tolerance, 0, 1, strict=True)
    return Budget(draws, tolerance)


def prepare(data: Any, score: ScoreChoice | None, *options: Any) -> ScoredProblem:
    data = as_data(data)
    if len(data.variables) > MOST_VARIABLES:
        raise InputError(
            f"A posterior takes up to {MOST_VARIABLES:,} variables, not {len(data.variables):,}."
        )
    return ScoredProblem(data, DEFAULT_SCORES[data.kind] if score is None else score, *options)


def limit_time(crew: Crew, draws: int | None) -> None:
    if crew.seconds is None and draws is None:
        crew.seconds, crew.deadline = PATIENCE, Crew(seconds=PATIENCE).deadline


def fits_exactly(problem: ScoredProblem) -> bool:
    """The number of cores plays no part, so that the choice is the same on any machine with the memory."""
    size = problem.size
    if size > exact.MOST_VARIABLES or (needed := exact.bytes_for_sums(size)) > free_memory(needed):
        return False
    return problem.subsets.seconds(size - 1) + exact.seconds_for_sums(size) < (
        problem.crew.seconds or EXACT_PATIENCE
    )


def solve(problem: ScoredProblem, by_order: bool, draws: int | None, seed: int | None) -> Posterior:
    size, crew, rng, draws = problem.size, problem.crew, generator(seed), draws or USUAL_DRAWS
    exact.require_room(size)
    require_memory(24 * size * draws, f"Drawing {draws:,} DAGs", "Ask for fewer.")
    with crew.track("Scoring parent sets", None, lambda: 0):
        tables = problem.subsets.scores(all_others(size))
    sums = exact.Sums(tables, by_order, crew)
    prior_total = functools.partial(log_prior_total, problem.rules, problem.required, by_order)
    known = Exact(sums.marginals(), sums.log_total, prior_total)
    options = {"method": "exact", "order_modular": by_order, "draws": draws, "seed": seed}
    return dataclasses.replace(posterior_of(problem, sums.draw(draws, rng), options), _exact=known)


def log_prior_total(rules: Rules, required: Array, by_order: bool) -> float:
    crew = Crew(progress=True)
    return exact.Sums(
        prior_tables(rules, required, all_others(len(required)), crew), by_order, crew
    ).log_total


def sample(
    problem: ScoredProblem, state: State, budget: Budget, earlier: Draws | None, seed: int | None
) -> Posterior:
    sampler = Sampler(problem, state, budget, earlier)
    uninterrupted = sampler.run()
    kept, diagnostics, state = sampler.outcome()
    if not uninterrupted:
        problem.notes.append("Interrupted, with the draws so far.")
    elif problem.crew.out_of_time:
        problem.notes.append(f"Stopped after {problem.crew.seconds} seconds.")
    if diagnostics.failures:
        problem.notes.append(f"{diagnostics} The probabilities may be far off; continue_sampling runs on.")
    options = {"method": "mcmc", **budget._asdict(), "seed": seed}
    return dataclasses.replace(posterior_of(problem, kept, options), diagnostics=diagnostics, _state=state)


def posterior_of(problem: ScoredProblem, draws: Draws, options: dict[str, Any]) -> Posterior:
    problem.note_caps(most_parents(draws))
    model = {"score": problem.score, "prior": problem.prior, "max_parents": problem.max_parents}
    options = {"method": options["method"], **model, **options, "seconds": problem.crew.seconds}
    return Posterior(
        problem.columns,
        problem.targets,
        problem.knowledge,
        options,
        tuple(problem.notes),
        problem.names,
        draws,
    )
