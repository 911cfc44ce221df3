"""The public ways to a posterior."""

import dataclasses
import functools
from typing import Any

import numpy as np

from causal.base.arrays import Array
from causal.base.checks import require_count, require_known, require_number, suggests_options
from causal.base.clock import clock
from causal.base.errors import InputError, OptionError
from causal.base.memory import free_memory, require_memory
from causal.base.seeds import generator
from causal.data.table import as_data
from causal.kernels.threads import Crew
from causal.model.defaults import SAMPLING
from causal.posterior.contents import MOST_VARIABLES, ExactAnswers
from causal.posterior.draws import USUAL_DRAWS, PackedDAGs, most_parents
from causal.posterior.exact import sums as exact
from causal.posterior.mcmc.sampler import Budget, Sampler
from causal.posterior.mcmc.start import dispersed_start
from causal.posterior.mcmc.state import CHAINS, ChainStates
from causal.posterior.posterior import Posterior
from causal.scores.cache import Rules
from causal.scores.catalogue import ScoreChoice
from causal.scores.priors import PriorChoice
from causal.scores.subsets import all_others, favour_adjacencies, prior_tables
from causal.search.by_score.problem import ScoredProblem
from causal.search.by_score.solving import Request, pose
from causal.search.problem import KnowledgeChoice

PATIENCE = 300  # seconds, when no budget is given
EXACT_PATIENCE = 90  # seconds on one core, past which "auto" turns to MCMC unless it is given longer
EXACT_SHARE = 0.75  # of a time limit that "auto" gives to the exact sums. If they fail, MCMC has the rest
BYTES_PER_PAIR = 500  # of variables, in MCMC: the chains' visits, the batches' totals and the tuning
BYTES_PER_FAMILY = 24  # in an exact draw, while it is made
SAME_SCORE = 1e3  # times a search's tolerance for ties, which leaves room for another machine's rounding


@suggests_options
def sample_posterior(
    data: Any,
    *,
    score: ScoreChoice | None = None,
    prior: PriorChoice | None = None,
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
        score: The log marginal likelihood of a family. With neither this nor `prior` named, or as "auto",
            the one that suits the table. If only a prior is named, BGe, BDeu or, for a mixed table, BIC.
        prior: Over DAGs: "sparse", which is the default, "uniform", "fair" or a prior object.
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
    problem = prepare(
        data, Request(SAMPLING, score, prior, knowledge, max_parents), Crew(n_jobs, seconds, progress)
    )
    if method == "exact":
        return solve(problem, False, draws, seed)
    if method == "auto" and fits_exactly(problem):
        posterior = solve_in_time(problem, draws, seed)
        if posterior is not None:
            return posterior
    limit_time(problem.crew, draws)
    size = problem.size
    require_memory(BYTES_PER_PAIR * size**2, f"Sampling over {size:,} variables", "Use fewer columns.")
    return sample(problem, dispersed_start(problem, seed, draws), budget, None, seed)


@suggests_options
def exact_posterior(
    data: Any,
    *,
    score: ScoreChoice | None = None,
    prior: PriorChoice | None = None,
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
    problem = prepare(
        data, Request(SAMPLING, score, prior, knowledge, max_parents), Crew(n_jobs, seconds, progress)
    )
    return solve(problem, order_modular, draws, seed)


@suggests_options
def continue_sampling(
    posterior: Posterior,
    data: Any,
    *,
    score: ScoreChoice | None = None,
    prior: PriorChoice | None = None,
    seconds: float | None = None,
    draws: int | None = None,
    tolerance: float | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Posterior:
    """Run a posterior's chains further, on the same data and with the same model.

    Args:
        score: Needed only for a saved run whose score is a function, which a file can't hold.
        prior: Likewise, only for a saved run whose prior is of a class of your own.
        draws: A budget of further draws.
    """
    if not isinstance(posterior, Posterior) or posterior._state is None:
        raise InputError("Only a posterior from MCMC can be continued. An exact one has nothing to gain.")
    budget = as_budget(draws, tolerance)
    model = posterior.options
    if prior is not None and model["prior"] is not None:
        raise OptionError(f"This run goes on with its own prior, {model['prior']}. Leave out `prior`.")
    score, prior = model["score"] if score is None else score, model["prior"] or prior
    if score is None or prior is None:
        lost = "score" if score is None else "prior"
        raise OptionError(f"This run's {lost} was code of your own. Pass the same `{lost}` again.")
    request = Request(SAMPLING, score, prior, posterior.knowledge, model["max_parents"])
    problem = prepare(data, request, Crew(n_jobs, seconds, progress))
    require_same_run(posterior, posterior._state, problem)
    limit_time(problem.crew, draws)
    budget = budget._replace(draws=draws and draws + len(posterior))
    rounds = len(posterior) // CHAINS
    whole_rounds = posterior._draws.last(rounds * CHAINS) if rounds else None
    return sample(problem, posterior._state, budget, whole_rounds, model["seed"])


def require_same_run(posterior: Posterior, state: ChainStates, problem: ScoredProblem) -> None:
    """The last draw must score as it did. No family may pass the cap, which sizes the scores' scratch."""
    other = "These are not the data, or this is not the score, that the run began with."
    if (problem.names, problem.targets) != (posterior._names, posterior.targets):
        raise InputError(other)
    arrows = posterior._draws.arrows(len(posterior) - 1)
    in_chains = np.bitwise_count(state.parents.view(np.uint64)).sum(axis=-1).max(axis=(0, 1))
    counts = np.maximum(in_chains, np.bincount(arrows[:, 1], minlength=problem.size))
    if over := problem.names_where(counts > problem.capacity):
        raise InputError(f"This run has more parents than these data and its options allow, at {over}.")
    if abs(problem.score_of(arrows) - posterior.scores[-1]) > SAME_SCORE * problem.tolerance:
        raise InputError(other)


def as_budget(draws: int | None, tolerance: float | None) -> Budget:
    if draws is not None:
        require_count("draws", draws, 1)
    if tolerance is not None:
        require_number("tolerance", tolerance, 0, 1, strict=True)
    return Budget(draws, tolerance)


def prepare(data: Any, request: Request, crew: Crew) -> ScoredProblem:
    data = as_data(data, weighted=True)
    if len(data.variables) > MOST_VARIABLES:
        raise InputError(
            f"A posterior takes up to {MOST_VARIABLES:,} variables, not {len(data.variables):,}."
        )
    problem = pose(data, request, crew)
    problem.insist_on_exact_gains()
    return problem


def limit_time(crew: Crew, draws: int | None) -> None:
    if crew.seconds is None and draws is None:
        crew.seconds, crew.deadline = PATIENCE, clock.now() + PATIENCE


def fits_exactly(problem: ScoredProblem) -> bool:
    """The number of cores plays no part, so that the choice is the same on any machine with the memory."""
    size = problem.size
    if size > exact.MOST_VARIABLES or (needed := exact.bytes_for_sums(size)) > free_memory(needed):
        return False
    allowed = EXACT_SHARE * problem.crew.seconds if problem.crew.seconds else EXACT_PATIENCE
    return problem.subsets.seconds(size - 1) + exact.seconds_for_sums(size) < allowed


def solve_in_time(problem: ScoredProblem, draws: int | None, seed: int | None) -> Posterior | None:
    """None if the estimate of the time was too hopeful. Some is then left, and a rough answer beats none."""
    crew, deadline = problem.crew, problem.crew.deadline
    crew.deadline -= (1 - EXACT_SHARE) * (crew.seconds or 0)
    try:
        return solve(problem, False, draws, seed)
    except exact.OutOfTime:
        crew.deadline, crew.stop[0] = deadline, False
        problem.notes.append("The exact sums did not end in time, so this is from MCMC in the time left.")
        return None


def solve(problem: ScoredProblem, by_order: bool, draws: int | None, seed: int | None) -> Posterior:
    size, crew, rng, draws = problem.size, problem.crew, generator(seed), draws or USUAL_DRAWS
    exact.require_room(size)
    require_memory(BYTES_PER_FAMILY * size * draws, f"Drawing {draws:,} DAGs", "Ask for fewer.")
    with crew.track("Scoring parent sets", None, lambda: 0):
        tables = problem.subsets.scores(all_others(size))
    bonus = 0.0 if crew.out_of_time else favour_adjacencies(tables, problem.adjacent, problem.required_arrows)
    sums = exact.DAGSums(tables, by_order, crew)
    prior_total = functools.partial(
        log_prior_total, problem.rules, problem.required, problem.adjacent, problem.required_arrows, by_order
    )
    known = ExactAnswers(
        probabilities=sums.marginals(),
        log_total=sums.log_total - bonus,
        # A prior that is a function can be called only for as long as the problem lives.
        log_prior_total=prior_total() if problem.rules.family_prior else prior_total,
    )
    drawn = sums.draw(draws, rng)
    drawn = drawn._replace(scores=drawn.scores - bonus)
    options = {"method": "exact", "order_modular": by_order, "draws": draws, "seed": seed}
    return dataclasses.replace(posterior_of(problem, drawn, options), _exact=known)


def log_prior_total(rules: Rules, required: Array, adjacent: Array, start: Array, by_order: bool) -> float:
    crew = Crew(progress=True)
    tables = prior_tables(rules, required, all_others(len(required)), crew)
    bonus = favour_adjacencies(tables, adjacent, start)
    return exact.DAGSums(tables, by_order, crew).log_total - bonus


def sample(
    problem: ScoredProblem, state: ChainStates, budget: Budget, earlier: PackedDAGs | None, seed: int | None
) -> Posterior:
    sampler = Sampler(problem, state, budget, earlier)
    uninterrupted = sampler.run()
    outcome = sampler.outcome()
    diagnostics = outcome.diagnostics
    if not uninterrupted:
        problem.notes.append("Interrupted, with the draws so far.")
    elif problem.crew.out_of_time:
        problem.notes.append(f"Stopped after {problem.crew.seconds} seconds.")
    elif budget.tolerance and diagnostics.largest_error > budget.tolerance:
        problem.notes.append(
            f"Stopped after {budget.draws:,} draws, with a standard error of "
            f"{diagnostics.largest_error:.2g}, above the tolerance of {budget.tolerance}."
        )
    if diagnostics.failures:
        problem.notes.append(f"{diagnostics} The probabilities may be far off; continue_sampling runs on.")
    options = {"method": "mcmc", **budget._asdict(), "seed": seed}
    return dataclasses.replace(
        posterior_of(problem, outcome.draws, options),
        diagnostics=diagnostics,
        _state=outcome.states,
        _averages={"edge": outcome.edges},
    )


def posterior_of(problem: ScoredProblem, draws: PackedDAGs, options: dict[str, Any]) -> Posterior:
    problem.note_caps(most_parents(draws))
    model = {"score": problem.scoring.option, "prior": problem.prior, "max_parents": problem.max_parents}
    options = {"method": options["method"], **model, **options, "seconds": problem.crew.seconds}
    return Posterior(
        nodes=problem.columns,
        targets=problem.targets,
        knowledge=problem.knowledge,
        options=options,
        notes=tuple(problem.notes),
        _names=problem.names,
        _draws=draws,
    )
