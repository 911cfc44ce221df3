"""Doing the runs that the store lacks."""

import contextlib
import importlib.util
import platform
import warnings
from collections.abc import Callable
from pathlib import Path

import joblib
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from causal.base.errors import InputError
from causal.runner.fingerprints import digest
from causal.runner.workers.backlog import Backlog
from causal.runner.workers.pool import Pool
from causal.runner.workers.store import Record

JOBS_AHEAD = 512  # handed to a cluster at a time, so that workers which join later find work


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
