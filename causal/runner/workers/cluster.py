"""Running jobs on a Dask cluster. Each of its workers keeps a pool, with its own copy of the snapshot."""

import contextlib
import itertools
import json
import logging
import os
import sys
from collections.abc import Generator, Iterator
from concurrent.futures import CancelledError

from distributed import Client, KilledWorker, Reschedule, Worker, WorkerPlugin, as_completed, get_worker

from causal.base.errors import InputError
from causal.runner.plan.snapshot import Snapshot
from causal.runner.workers.pool import Pool
from causal.runner.workers.store import Record

JOBS_AHEAD = 512  # handed over at a time, so that workers which join later find work


class PoolPlugin(WorkerPlugin):
    """The scheduler hands it to every worker, also to those that join or restart later."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot

    def setup(self, worker: Worker) -> None:
        limit = os.environ.get("OMP_NUM_THREADS", "")
        self.pool = Pool(self.snapshot, int(limit) if limit.isdecimal() else 1)

    def teardown(self, worker: Worker) -> None:
        self.pool.close()


def perform(plugin: str, job: str) -> Record:
    pools = get_worker().plugins[plugin]
    assert isinstance(pools, PoolPlugin)
    try:
        return pools.pool.perform(json.loads(job))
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


def perform_on_cluster(
    jobs: Iterator[Record], address: str, snapshot: Snapshot, name: str
) -> Generator[Record, None, None]:
    """The jobs' results, as they arrive. A plug-in that a killed runner left under this name is replaced."""
    client = connect(address)
    with closing_quietly(client):
        if not client.nthreads():
            print(f"causal: waiting for a worker to join {address}.", file=sys.stderr)
            client.wait_for_workers(1)
        client.register_plugin(PoolPlugin(snapshot), name)
        # As JSON, since Dask searches the lists and mappings among a task's arguments for other tasks.
        submitted = (client.submit(perform, name, json.dumps(job), pure=False) for job in jobs)
        try:
            under_way = as_completed(itertools.islice(submitted, JOBS_AHEAD), loop=client.loop)
            for finished in under_way:
                yield finished.result()
                under_way.update(itertools.islice(submitted, 1))
        except KilledWorker:
            raise InputError(
                "The cluster's workers keep dying. Finished runs are kept; set limits.memory."
            ) from None
        except CancelledError:
            raise InputError(f"Lost the Dask scheduler at {address}. Finished runs are kept.") from None
        finally:
            if client.status == "running":
                client.unregister_worker_plugin(name)


def connect(address: str) -> Client:
    """Dask keeps trying for as long as its configuration says, so a scheduler may still be starting."""
    try:
        return Client(address, set_as_default=False)
    except ValueError as error:
        raise InputError(f"{address!r} is not the address of a Dask scheduler: {error}") from None
    except OSError as error:
        raise InputError(
            f"Can't reach a Dask scheduler at {address}: {error}. To wait longer for one that is starting, "
            "set DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT, as to 300s."
        ) from None
