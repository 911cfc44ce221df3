"""Doing the runs that the store lacks."""

import contextlib
import importlib.util
import platform
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import joblib
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from causal.base.errors import InputError
from causal.runner.fingerprints import digest
from causal.runner.plan.plan import Plan, Run
from causal.runner.workers.isolation import excess
from causal.runner.workers.pool import Pool
from causal.runner.workers.store import Record, Store

JOBS_AHEAD = 512  # handed to a cluster at a time, so that workers which join later find work


class Backlog:
    """What is left to do. With `retry`, that includes the runs that failed before.

    Attributes:
        runs: How many methods must run.
        size: How many jobs there are, counting those that only lack a measure.
    """

    def __init__(self, plan: Plan, store: Store, retry: bool) -> None:
        self.plan, self.store, self.retry = plan, store, retry
        self._limits = plan.config.limits.model_dump()
        self._pending = bytearray(len(plan))
        self.runs = 0
        for i, run in enumerate(plan):
            must_run, wanted = self._lacks(run)
            self._pending[i] = must_run or bool(wanted)
            self.runs += must_run
        self.size = sum(self._pending)

    def jobs(self) -> Iterator[Record]:
        for run, pending in zip(self.plan, self._pending, strict=True):
            if pending:
                must_run, wanted = self._lacks(run)
                yield {
                    "key": run.key,
                    "limits": self._limits,
                    "estimate": None if must_run else self.store.estimate(run.key),
                    "data": {"source": run.data.spec, "data_seed": run.data_seed},
                    "learn": {"method": run.method.spec, "seed": run.seed},
                    "measure": {"against": self.plan.config.against, "wanted": wanted},
                }

    def _lacks(self, run: Run) -> tuple[bool, Record]:
        """Whether the method must run, and the measures to take."""
        outcome, measures = self.store.get(run.key)
        wanted = self.plan.measures(run)
        if outcome is None or not self._stands(outcome):
            return True, wanted
        if outcome["status"] != "ok":
            return False, {}
        return False, {
            key: spec for key, spec in wanted.items() if key not in measures or "error" in measures[key]
        }

    def _stands(self, outcome: Record) -> bool:
        """Whether a stored outcome is what the run would give under today's limits."""
        if outcome["status"] == "ok":
            return not excess(outcome["elapsed"], outcome["peak_memory"], self.plan.config.limits)
        return not self.retry and not outcome.get("transient") and outcome["limits"] == self._limits


def execute(
    backlog: Backlog, pool: Pool, jobs: int, scheduler: str | None, folder: Path, progress: bool
) -> None:
    """Locally, joblib's threads each watch a worker process. Every result is stored as it arrives."""
    perform: Callable[[Record], Record]
    with contextlib.ExitStack() as stack:
        if scheduler is None:
            perform, options = pool.perform, {"n_jobs": jobs, "backend": "threading"}
        elif importlib.util.find_spec("distributed") is None:
            raise InputError("A scheduler needs Dask. Install this package with its extra `dask`.")
        else:
            from causal.runner.workers.cluster import connected

            name = f"causal-{digest(platform.node(), str(folder.resolve()))}"
            perform = stack.enter_context(connected(scheduler, backlog.plan.snapshot, name))
            options = {"n_jobs": JOBS_AHEAD, "pre_dispatch": JOBS_AHEAD}
        bar = stack.enter_context(progress_bar(progress))
        task, failed = bar.add_task("", total=backlog.size), 0
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", module="joblib")  # on Ctrl-C, it warns of the cancelled jobs
        parallel = joblib.Parallel(return_as="generator_unordered", batch_size=1, **options)
        results = parallel(map(joblib.delayed(perform), backlog.jobs()))
        stack.callback(results.close)
        for done in results:
            if done["outcome"] is None:
                backlog.store.add_measures(done["key"], done["measures"])
            else:
                backlog.store.put(done["key"], done["outcome"], done["estimate"], done["measures"])
                failed += done["outcome"]["status"] != "ok"
            bar.update(task, advance=1, description=f"{failed:,} failed" if failed else "")


def progress_bar(shown: bool) -> Progress:
    console = Console(stderr=True)
    return Progress(
        *(BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left", TextColumn("{task.description}")),
        console=console,
        disable=not (shown and console.is_terminal),
        transient=True,
        refresh_per_second=4,
        speed_estimate_period=3600,
    )
