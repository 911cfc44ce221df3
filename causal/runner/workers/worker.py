"""The process in which data are made, methods run and metrics are computed. It answers lines of JSON."""

import errno
import faulthandler
import functools
import json
import os
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path

import psutil

from causal.base.errors import InputError
from causal.kernels.threads import available_cores
from causal.runner.config.schema import ACTIVE, Method, Metric, Source
from causal.runner.fingerprints import module_versions, own_versions
from causal.runner.jobs import methods, metrics
from causal.runner.jobs.estimates import Estimate, apart, as_estimate
from causal.runner.jobs.metrics import PICTURES
from causal.runner.jobs.sources import Sample, check_source, make_lab, make_sample, seed_globally
from causal.runner.workers.meter import Meter, hardware
from causal.runner.workers.store import Record

NEGLIGIBLE_COMPILATION = 0.1  # as a share of the method's time


@functools.lru_cache(maxsize=1)
def sample_of(source: str, seed: int) -> Sample:
    return make_sample(Source.model_validate_json(source), seed)


class Worker:
    """Each public method is a request."""

    def __init__(self, tell: Callable[[Record], None]) -> None:
        self._meter = Meter(tell)

    def versions(self, modules: list[str]) -> Record:
        return own_versions() | module_versions(modules)

    def check_source(self, source: Record, seed: int) -> Record:
        return {"has_truth": check_source(Source(**source), seed) is not None}

    def check_method(self, method: Record, path: str, has_data: bool) -> Record:
        methods.check_method(Method(**method), path, has_data)
        return {}

    def check_metric(self, metric: Record, path: str, has_truth: bool) -> Record:
        metrics.check_metric(Metric(**metric), path, has_truth)
        return {}

    def learn(self, source: Record, data_seed: int, method: Record, seed: int) -> Record:
        sample, call = sample_of(json.dumps(source), data_seed) if source else None, Method(**method)
        subject = make_lab(Source(**source), data_seed) if call.use == ACTIVE else sample and sample.data
        # Compiling also eats into a method's own time budget and its memory, so such a run is made again.
        for _ in range(2):
            with methods.prepared(call, subject, seed) as prepared:
                seed_globally(seed)
                reading = self._meter.measure(prepared)
            if reading.compiling <= NEGLIGIBLE_COMPILATION * reading.elapsed:
                break
        found, reported = apart(reading.returned)
        has_graph = found is not None or not reported
        if has_graph and not sample:
            raise InputError("Without `data`, a method must return a mapping of numbers, with no graph.")
        notes = (*(sample.data.notes if sample else ()), *getattr(found, "notes", ()))
        return {
            "estimate": as_estimate(found, sample.data, call).to_record() if sample and has_graph else {},
            "reported": reported,
            "elapsed": reading.elapsed,
            "peak_memory": reading.memory,
            "notes": list(dict.fromkeys(map(str, notes))),
            "data_digest": sample.digest if sample else "",
            "hardware": f"{hardware()}; {available_cores()} for each run",
        }

    def measure(
        self, source: Record, data_seed: int, estimate: Record, against: str, wanted: Record
    ) -> Record:
        if not estimate:
            return {key: {"value": None} for key in wanted}
        case = metrics.Case(Estimate.from_record(estimate), sample_of(json.dumps(source), data_seed), against)
        measures: Record = {}
        for key, spec in wanted.items():
            try:
                if spec["use"] == PICTURES:
                    measures[key] = {"value": metrics.pictures(case)}
                else:
                    measures[key] = {"value": metrics.measure(Metric(**spec), case, data_seed)}
            except Exception as error:
                measures[key] = {"value": None, "error": describe(error)}
        return measures


def describe(error: BaseException) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def failure(error: BaseException) -> Record:
    ours = str(Path(__file__).parents[2]) + os.sep
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith((ours, "<frozen"))]
    return {
        "status": "memory" if isinstance(error, MemoryError) else "error",
        "error": describe(error),
        "traceback": "".join(report.format()),
        "is_mistake": isinstance(error, InputError),
        "transient": isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT),
    }


def serve() -> None:
    """Standard input and output are moved aside for the protocol, so a method may use both freely."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    if sys.platform != "win32":  # so that a run that is stopped says where it was
        faulthandler.register(signal.SIGTERM, chain=True)
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    folder, pid = os.getcwd(), os.getpid()

    def listen() -> None:
        for line in requests:
            inbox.put(line)
        for process in [*psutil.Process().children(recursive=True), psutil.Process()]:
            process.kill()  # the runner is gone

    def tell(message: Record) -> None:
        if os.getpid() == pid:  # and not a copy that a method has forked
            replies.write(json.dumps(message).encode() + b"\n")
            replies.flush()

    threading.Thread(target=listen, daemon=True).start()
    worker = Worker(tell)
    while True:
        name, arguments = json.loads(inbox.get())
        os.chdir(folder)
        try:
            tell({"reply": getattr(worker, name)(**arguments)})
        except BaseException as error:
            tell({"failure": failure(error)})


if __name__ == "__main__":
    serve()
