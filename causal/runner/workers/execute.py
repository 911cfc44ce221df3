"""Doing the jobs of a backlog, here or on a cluster. Every result is stored as it arrives."""

import contextlib
import datetime
import importlib.util
import platform
import time
import warnings
from collections.abc import Generator, Iterable
from pathlib import Path

import joblib

from causal.base.errors import InputError
from causal.base.progress import is_watched, progress_bar
from causal.runner.fingerprints import digest
from causal.runner.workers.backlog import Backlog
from causal.runner.workers.pool import Pool
from causal.runner.workers.store import Record


class Headway:
    """How far the jobs have got."""

    def __init__(self, total: int) -> None:
        self.total, self.done, self.failed = total, 0, 0
        self._began = time.monotonic()

    def __str__(self) -> str:
        parts = [f"{self.done:,} of {self.total:,} runs"]
        if self.failed:
            parts.append(f"{self.failed:,} failed")
        if self.done:
            each = (time.monotonic() - self._began) / self.done
            parts.append(f"{datetime.timedelta(seconds=round(each * (self.total - self.done)))} left")
        return ", ".join(parts)


def execute(
    backlog: Backlog, pool: Pool, n_jobs: int, scheduler: str | None, folder: Path, progress: bool
) -> None:
    if scheduler is None:
        results = perform_here(backlog.jobs(), pool, n_jobs)
    elif importlib.util.find_spec("distributed") is None:
        raise InputError("A scheduler needs Dask. Install this package with its extra `dask`.")
    else:
        from causal.runner.workers.cluster import perform_on_cluster

        name = f"causal-{digest(platform.node(), str(folder.resolve()))}"
        results = perform_on_cluster(backlog.jobs(), scheduler, backlog.plan.snapshot, name)
    headway = Headway(backlog.size)
    bar = progress_bar(headway.__str__, headway.total, lambda: headway.done)
    with contextlib.closing(results), bar if progress and is_watched() else contextlib.nullcontext():
        for done in results:
            if done["outcome"] is None:
                backlog.store.add_measures(done["key"], done["measures"])
            else:
                backlog.store.put(done["key"], done["outcome"], done["estimate"], done["measures"])
                headway.failed += done["outcome"]["status"] != "ok"
            headway.done += 1


def perform_here(jobs: Iterable[Record], pool: Pool, n_jobs: int) -> Generator[Record, None, None]:
    """Each of joblib's threads watches a worker process."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="joblib")  # on Ctrl-C, it warns of the cancelled jobs
        parallel = joblib.Parallel(n_jobs, backend="threading", return_as="generator_unordered", batch_size=1)
        yield from parallel(map(joblib.delayed(pool.perform), jobs))
