"""Running jobs on a Dask cluster. Each of its workers keeps a pool, with its own copy of the snapshot."""

import contextlib
import logging
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial

import joblib
from distributed import Client, KilledWorker, Reschedule, Worker, WorkerPlugin, get_worker

from causal.base.errors import InputError
from causal.runner.plan.snapshot import Snapshot
from causal.runner.workers.pool import Pool
from causal.runner.workers.store import Record


class PoolPlugin(WorkerPlugin):
    """The scheduler hands it to every worker, also to those that join or restart later."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot

    def setup(self, worker: Worker) -> None:
        limit = os.environ.get("OMP_NUM_THREADS", "")
        self.pool = Pool(self.snapshot, int(limit) if limit.isdecimal() else 1)

    def teardown(self, worker: Worker) -> None:
        self.pool.close()


def perform(plugin: str, job: Record) -> Record:
    pools = get_worker().plugins[plugin]
    assert isinstance(pools, PoolPlugin)
    try:
        return pools.pool.perform(job)
    finally:
        if pools.pool.closed:  # this worker is leaving, which is no fault of the method
            raise Reschedule


@contextlib.contextmanager
def closing_quietly(client: Client) -> Iterator[None]:
    """After Ctrl-C, Dask would log a traceback for each result that was on its way."""
    try:
        yield
    finally:
        logger = logging.getLogger("tornado.application")
        was_disabled, logger.disabled = logger.disabled, True
        client.close()
        logger.disabled = was_disabled


@contextlib.contextmanager
def connected(address: str, snapshot: Snapshot, name: str) -> Iterator[Callable[[Record], Record]]:
    """Make the cluster joblib's backend. A plug-in that a killed runner left under this name is replaced."""
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Can't reach a Dask scheduler at {address}: {error}") from None
    with closing_quietly(client):
        if not client.nthreads():
            print(f"causal: waiting for a worker to join {address}.", file=sys.stderr)
            client.wait_for_workers(1)
        client.register_plugin(PoolPlugin(snapshot), name)
        try:
            with joblib.parallel_config(backend="dask", client=client):
                yield partial(perform, name)
        except KilledWorker:
            raise InputError(
                "The cluster's workers keep dying. Finished runs are kept; set limits.memory."
            ) from None
        finally:
            if client.status == "running":
                client.unregister_worker_plugin(name)
