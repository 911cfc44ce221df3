"""Running the chains: their tuning as they go, the draws that are kept, and when to stop."""

import math
import time
from typing import NamedTuple

import numpy as np

from causal.base.clock import clock
from causal.posterior.diagnostics import LARGEST_ERROR, Diagnostics, diagnose
from causal.posterior.draws import Draws, from_bits, join
from causal.posterior.features import feature_averages
from causal.posterior.mcmc.chain import BLOCK, EXCHANGE, REVERSAL, advance, new_ladder, new_workspace
from causal.posterior.mcmc.proposals import Proposals, Proposer
from causal.posterior.state import CHAINS, State
from causal.search.by_score.problem import ScoredProblem

MOST_RUNGS = 8
WARM_UP = 64  # sweeps, or the first fifth of the run if that is more
FIRST_CHECK = 1024  # sweeps
FINE = 0.0075  # the standard error to reach, where that is cheap
USUAL_DRAWS = 10_000
MOST_EDGES = 2**26  # in all the draws that are kept


class Budget(NamedTuple):
    """Beside the crew's seconds. With no tolerance, it follows from what the run costs."""

    draws: int | None
    tolerance: float | None


class Sampler:
    """Chains in step with each other. What they do depends on the count of sweeps, never on the clock.

    They are tuned ever more rarely, at most each time that count doubles, and the moves leave the posterior
    invariant however they are tuned.

    Args:
        earlier: The draws of the run that this one continues. They count towards the budget.
    """

    def __init__(self, problem: ScoredProblem, state: State, budget: Budget, earlier: Draws | None) -> None:
        self.problem, self.crew, self.budget, self.proposer = problem, problem.crew, budget, Proposer(problem)
        self.sweeps, self.spacing, self.visited = state.sweeps, state.spacing, state.visited
        chains = zip(state.parents.copy(), state.streams.copy(), strict=True)
        self.ladders = [new_ladder(parents, state.betas, stream) for parents, stream in chains]
        self.parts = [] if earlier is None else [earlier]
        wanted = max(1.5 / (budget.tolerance or FINE) ** 2, budget.draws or 0)
        self.room = max(min(wanted, MOST_EDGES / (self.visited.sum() + 4)), USUAL_DRAWS)
        self.least_sweeps = self.sweeps_for(min(budget.draws or 0, USUAL_DRAWS))
        self.most_sweeps = self.sweeps_for(budget.draws or 2**50)
        self.tuned_at, self.stride, self.heat_every, self.error = self.sweeps, 1, 1, math.inf
        self.earlier_rates: dict[str, float] = {}

    def sweeps_for(self, draws: int) -> int:
        kept = -(-draws // CHAINS) * self.spacing
        return -(-max(WARM_UP + kept, kept * 5 // 4 + 1) // self.spacing) * self.spacing

    def run(self) -> bool:
        """Until the errors are small and the checks pass, or the budget ends. Returns False after Ctrl-C."""
        try:
            with self.crew.track(self.status, 1, self.share_done):
                self.sweep_until_done()
        except KeyboardInterrupt:
            if not self.parts:  # there is nothing to keep
                raise
            self.crew.error = None
            return False
        return True

    def sweep_until_done(self) -> None:
        proposals, check_at = self.tune(), max(FIRST_CHECK, self.sweeps * 5 // 4, self.least_sweeps)
        while not self.crew.out_of_time:
            tune_at = max(16, self.tuned_at * (4 if self.tuned_at < 256 else 2))
            self.advance(proposals, min(self.sweeps + self.stride, tune_at, check_at, self.most_sweeps))
            if self.sweeps >= self.most_sweeps or (self.sweeps == check_at and self.is_finished()):
                break
            if self.sweeps == check_at:
                check_at = check_at * 5 // 4
            if self.sweeps == tune_at:
                proposals = self.tune()

    def advance(self, proposals: Proposals, until: int) -> None:
        """One stride of all chains. If it is cut short, its draws are left out."""
        began, counts = time.monotonic(), np.arange(self.sweeps + 1, until + 1)
        is_drawn = counts % self.spacing == 0
        places = np.where(is_drawn, (is_drawn.cumsum() - 1) * CHAINS, -CHAINS)
        parents = np.empty((is_drawn.sum() * CHAINS, *self.ladders[0].parents.shape[1:]), np.int64)
        scores, threads = np.zeros(len(parents)), min(self.crew.size, CHAINS)
        memories, waiting = [self.problem.memory(thread) for thread in range(threads)], iter(range(CHAINS))
        rungs = np.where((counts - self.tuned_at - 1) % self.heat_every, 1, len(self.ladders[0].betas))

        def work(thread: int) -> None:
            families, space = memories[thread], new_workspace(proposals)
            for chain in waiting:
                out = places + chain, parents, scores
                advance(families, self.ladders[chain], proposals, space, rungs, *out, self.crew.stop)

        self.crew.map(work, range(threads))
        if not self.crew.out_of_time:
            self.parts, self.sweeps = [*self.parts, from_bits(parents, scores)], until
        aim, took = min(0.5, (self.crew.seconds or math.inf) / 20), time.monotonic() - began + 1e-6
        self.stride = max(1, min(4 * self.stride, int(len(counts) * aim / took)))

    def draws(self) -> Draws:
        """Those after the warm-up. A run cut very short has its later half, or each chain's present DAG."""
        warm_up = max(min(WARM_UP, self.sweeps // 2), self.sweeps // 5)
        count = (self.sweeps - warm_up) // self.spacing * CHAINS
        if count <= 0:
            present = from_bits(np.array([ladder.parents[0] for ladder in self.ladders]), np.empty(CHAINS))
            present.scores[:] = [self.problem.score_of(present.arrows(chain)) for chain in range(CHAINS)]
            return present
        self.parts = [join(self.parts).last(count)]
        return self.parts[0]

    def is_finished(self) -> bool:
        draws = self.draws()
        edges = feature_averages(draws, CHAINS)
        self.error = float(edges.error.max())
        if self.error <= self.wanted_error and not diagnose(draws, edges, self.problem.names, {}).failures:
            return True
        if len(draws.scores) > self.room:
            every_other = np.arange(len(draws.scores)).reshape(-1, CHAINS)[::-2][::-1]
            self.parts, self.spacing = [draws.take(every_other.ravel())], 2 * self.spacing
        return False

    @property
    def wanted_error(self) -> float:
        """FINE for the first quarter of a minute or so, and then ever less, down to what the verdict
        needs."""
        effort = self.sweeps * self.problem.size / 800_000
        return self.budget.tolerance or min(FINE * max(effort, 1) ** 0.5, LARGEST_ERROR)

    def tune(self) -> Proposals:
        """The slower the chains forget, the more goes to blocks and to the hot rungs. Else those keep
        watch."""
        if self.sweeps > self.tuned_at:
            visits = np.sum([ladder.visits for ladder in self.ladders], axis=0)
            self.visited = visits / visits[0, 0] - np.eye(len(visits))
        errors = np.sqrt(self.visited * (1 - self.visited)) / 40  # a guess, until there are draws
        if self.sweeps > WARM_UP:
            errors = feature_averages(self.draws(), CHAINS).error
        if self.sweeps > self.tuned_at:
            self.space_rungs(one_more=self.sweeps >= 2 * FIRST_CHECK and errors.max() > 2 * LARGEST_ERROR)
        memory = 4 * errors.max() ** 2 * CHAINS * self.sweeps  # in sweeps, for an edge that is a toss-up
        strain = min(max(memory / 30, 1), 4) if self.sweeps >= WARM_UP else 4
        self.tuned_at, self.heat_every = self.sweeps, int(6 / strain)
        return self.proposer.propose(
            self.visited, errors, self.sweeps, round(strain * (self.problem.size / 10 + 1))
        )

    def space_rungs(self, one_more: bool) -> None:
        """Widen or narrow each gap in log beta until about half of the exchanges across it succeed."""
        successes, tries = np.sum([ladder.tallies[:-1, EXCHANGE] for ladder in self.ladders], axis=0).T
        failing = (tries - successes + 1) / (tries + 2)
        gaps = -np.diff(np.log(self.ladders[0].betas)) * np.clip(0.55 / failing, 0.7, 1.3)
        gaps = np.append(gaps, gaps[-1]) if one_more and len(gaps) + 1 < MOST_RUNGS else gaps
        betas = np.exp(-np.cumsum([0, *gaps.clip(0.05, 1)]))
        rungs, self.earlier_rates = np.minimum(np.arange(len(betas)), len(tries)), self.acceptance()
        self.ladders = [new_ladder(ladder.parents[rungs], betas, ladder.stream) for ladder in self.ladders]

    def acceptance(self) -> dict[str, float]:
        """At the coldest rung, since the last tuning."""
        successes, tries = np.sum([ladder.tallies[0] for ladder in self.ladders], axis=0).T.tolist()
        moves = {"reversal": REVERSAL, "block": BLOCK, "exchange": EXCHANGE}
        return self.earlier_rates | {name: successes[i] / tries[i] for name, i in moves.items() if tries[i]}

    def outcome(self) -> tuple[Draws, Diagnostics, State]:
        draws = self.draws().last(self.budget.draws or 2**50)
        diagnostics = diagnose(draws, feature_averages(draws, CHAINS), self.problem.names, self.acceptance())
        parents = np.array([ladder.parents for ladder in self.ladders])
        streams, betas = np.array([ladder.stream for ladder in self.ladders]), self.ladders[0].betas
        return draws, diagnostics, State(parents, betas, streams, self.visited, self.sweeps, self.spacing)

    def status(self) -> str:
        return "Sampling" if self.error == math.inf else f"Sampling; standard error {self.error:.3f}"

    def share_done(self) -> float:
        """By whichever end is nearest. The error falls with the root of the effort."""
        seconds_left = self.crew.deadline - clock.now()
        by_time = 1 - seconds_left / self.crew.seconds if self.crew.seconds else 0
        by_error = (self.wanted_error / max(self.error, self.wanted_error)) ** 2
        return max(by_time, self.sweeps / self.most_sweeps, by_error)
