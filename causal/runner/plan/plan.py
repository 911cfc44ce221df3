"""The plan: every run of a config, with the seeds and keys that follow from its content."""

import functools
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from causal.base.checks import require_known
from causal.base.errors import InputError, listing
from causal.runner.config import sweeps
from causal.runner.config.claims import Check, checks_of, require_swept
from causal.runner.config.labels import value_text
from causal.runner.config.reading import at, parse, read_config
from causal.runner.config.schema import ACTIVE, OF_LAB, Call, Method, Metric, Source
from causal.runner.fingerprints import digest, seed_from
from causal.runner.jobs.methods import BUILT_IN, SEAMS
from causal.runner.jobs.metrics import COSTS, METRICS, PICTURES, REPORTED
from causal.runner.jobs.plugins import is_plugin
from causal.runner.jobs.sources import is_network_file
from causal.runner.plan.snapshot import Snapshot, Stamps

MOST_RUNS, MOST_SETTINGS, MOST_PICTURES = 1_000_000, 50_000, 24
FIXED_COLUMNS = (
    *("run", "method", "replicate", "status", "seed", "data_seed", "data_digest", "error", "notes"),
    *("traceback", "completed", "attempted", "metric", "n", "mean", "low", "high", "versus", *COSTS),
)


@dataclass
class Variant:
    """The data, a method or a metric, with one value for each of its sweeps.

    Attributes:
        spec: What a worker is told.
        key: It changes with anything that could change a result, files and versions included.
        origin: What seeds derive from. No label or source code is part of it.
        truth: The digest of a file with the true graph, which only metrics depend on.
    """

    label: str
    spec: dict[str, Any]
    key: str
    origin: str = ""
    truth: str = ""
    swept: dict[Any, Any] = field(default_factory=dict)
    only_on: dict[str, Any] = field(default_factory=dict)
    most_replicates: int = MOST_RUNS

    @property
    def title(self) -> str:
        values = ", ".join(f"{column}={value}" for column, value in self.swept.items())
        return f"{self.label} ({values})" if self.label and values else self.label or values

    def runs_on(self, data: "Variant") -> bool:
        return all(
            value_text(data.swept.get(key)) in map(value_text, values) for key, values in self.only_on.items()
        )


class Run(NamedTuple):
    data: Variant
    method: Variant
    replicate: int
    data_seed: int
    seed: int
    key: str
    drawn: bool

    @property
    def name(self) -> str:
        """Short, and the same after an edit to the method, so that a failure can be tried again."""
        return digest(self.data.title, self.method.title, self.replicate)[:12]


class Plan:
    """The runs go by data, then replicate, then method. Neighbours thus share their data.

    Attributes:
        pairs: The data and the method of each setting.
        attempts: The replicates of each setting.
        settings_by_source: The positions of the settings that share each variant of the data.
    """

    def __init__(self, config: str | Path | Mapping[str, Any], quick: bool = False) -> None:
        self.config, folder = read_config(config)
        self.quick, self.full_replicates = quick, self.config.replicates
        if quick:
            fewer = self.config.quick or max(self.full_replicates // 5, 3)
            self.config.replicates = min(fewer, self.full_replicates)
        self._require_modest()
        self.snapshot = Snapshot(folder)
        self.sources = [self._source(*variant) for variant in sweeps.expand(self.config.data, ("data",))]
        self.methods = [
            self._method(label, *variant)
            for label, given in self.config.methods.items()
            for variant in sweeps.expand(given or {}, ("options",))
        ]
        self.metrics = self._metrics()
        self.data_columns, self.method_columns = self._name_columns()
        self._pair_up()
        self.checks = list(self._checks())
        self._require_figures()
        self._versions = digest(self.snapshot.versions)

    def __len__(self) -> int:
        return int(self.attempts.sum())

    def __iter__(self) -> Iterator[Run]:
        for data, own in zip(self.sources, self.settings_by_source, strict=True):
            for replicate in range(self.config.replicates):
                data_seed = self.data_seed(data, replicate)
                for setting in own:
                    if replicate < self.attempts[setting]:
                        method = self.pairs[setting][1]
                        seed = seed_from(data_seed, method.origin)
                        key = digest(self._versions, data.key, method.key, self.config.seed, replicate)
                        drawn = not replicate and setting < MOST_PICTURES
                        yield Run(data, method, replicate, data_seed, seed, key, drawn)

    @functools.cached_property
    def places(self) -> NDArray[np.int64]:
        """places[setting, replicate] is that run's position in the plan, or -1 if there is no such run."""
        made = np.arange(self.config.replicates) < self.attempts[:, None]
        source = np.repeat(np.arange(len(self.sources)), list(map(len, self.settings_by_source)))
        setting, replicate = np.nonzero(made)
        order, places = np.lexsort((setting, replicate, source[setting])), np.full(made.shape, -1)
        places[setting[order], replicate[order]] = np.arange(len(order))
        return places

    def data_seed(self, data: Variant, replicate: int) -> int:
        return seed_from(self.config.seed, data.origin, replicate)

    @functools.cached_property
    def settings(self) -> list[dict[str, Any]]:
        """The labels of each pair of data and method."""
        blank = dict.fromkeys([*self.data_columns, *self.method_columns])
        return [{"method": method.label} | blank | data.swept | method.swept for data, method in self.pairs]

    @property
    def computed(self) -> list[Variant]:
        """The metrics that are worked out from an estimate."""
        return [metric for metric in self.metrics if metric.spec["use"] not in (*COSTS, REPORTED)]

    @property
    def reported(self) -> list[Variant]:
        """The metrics that methods give themselves."""
        return [metric for metric in self.metrics if metric.spec["use"] == REPORTED]

    def measures(self, run: Run) -> dict[str, dict[str, Any]]:
        """What is to be worked out from a run's estimate, by the key that it is stored under."""
        specs = {self.stored_as(run, metric.key): metric.spec for metric in self.computed}
        return specs | ({self.stored_as(run, PICTURES): {"use": PICTURES}} if run.drawn else {})

    def stored_as(self, run: Run, key: str) -> str:
        return f"{key[:16]} {self.config.against} {run.data.truth[:16]}"

    def _require_modest(self) -> None:
        methods = sum(sweeps.count(given, ("methods", label)) for label, given in self.config.methods.items())
        settings = sweeps.count(self.config.data, ("data",)) * methods
        if settings > MOST_SETTINGS or settings * self.config.replicates > MOST_RUNS:
            raise InputError(
                f"The config makes {settings * self.config.replicates:,} runs of {settings:,} settings. The "
                f"limits are {MOST_RUNS:,} runs and {MOST_SETTINGS:,} settings. Split it, or sweep less."
            )

    def _source(self, given: Any, swept: sweeps.Swept) -> Variant:
        if given is None:
            return Variant("", {}, "")
        source, stamps = parse(Source, given, "data"), Stamps()
        origin = source.model_dump(include={"graph", "network", "generator"}, exclude_defaults=True)
        origin.get("generator", {}).pop("depends", None)
        truth = ""
        for key, name in source.given("file", "graph", "network", "truth").items():
            if isinstance(name, str) and (key != "network" or is_network_file(name)):
                with at(f"data.{key}"):
                    added = self.snapshot.add(name)
                setattr(source, key, self.snapshot.relative(name))
                truth, stamps = (digest(added), stamps) if key == "truth" else (truth, stamps | added)
        if source.generator is not None:
            if not is_plugin(source.generator.use):
                raise InputError("data.generator.use: Name a function, as file.py:function.")
            stamps |= self._gather(source.generator, "data.generator")
        spec = source.model_dump(exclude_defaults=True)
        return Variant("", spec, digest(spec | {"truth": None}, stamps), digest(origin), truth, swept)

    def _method(self, label: str, given: Any, swept: sweeps.Swept) -> Variant:
        path = f"methods.{label}"
        method = parse(Method, given, path)
        if method.command and method.use:
            raise InputError(f"{path}: Give `use` or `command`, not both.")
        if not method.command and not is_plugin(use := method.use or label):
            with at(f"{path}.use" if method.use else path):
                require_known("method", [use], [*BUILT_IN, "file.py:function"])
        if self.config.data is None and not is_plugin(method.use or label):
            raise InputError("data: This key is required.")
        if (method.use or label) == ACTIVE and not method.command:
            self._require_lab(path)
        method.use = "" if method.command else method.use or label
        origin = digest(method.use, method.command, method.options)
        with at(f"{path}.command"):
            stamps = self.snapshot.add_command(method.command) if method.command else {}
        stamps |= self._gather(method, path)
        spec = method.model_dump(exclude_defaults=True, exclude={"only_on", "most_replicates"})
        only_on = {
            key: value if isinstance(value, list) else [value] for key, value in method.only_on.items()
        }
        key = digest(spec, stamps, origin)
        return Variant(label, spec, key, origin, "", swept, only_on, method.most_replicates or MOST_RUNS)

    def _pair_up(self) -> None:
        for method in {digest(method.only_on): method for method in self.methods}.values():
            with at(f"methods.{method.label}.only_on"):
                for column, values in method.only_on.items():
                    require_swept(column, values, [source.swept for source in self.sources])
                if not any(method.runs_on(source) for source in self.sources):
                    raise InputError("No data have all these values.")
        self.pairs: list[tuple[Variant, Variant]] = []
        self.settings_by_source: list[range] = []
        for data in self.sources:
            start = len(self.pairs)
            self.pairs += [(data, method) for method in self.methods if method.runs_on(data)]
            self.settings_by_source.append(range(start, len(self.pairs)))
        self.attempts = np.minimum(
            [method.most_replicates for _, method in self.pairs], self.config.replicates
        )

    def _require_lab(self, path: str) -> None:
        keys = ("graph", "network", *OF_LAB)
        if others := sorted({key for source in self.sources for key in source.spec} - set(keys)):
            raise InputError(
                f"{path}: It simulates its own experiments, so `data` takes only {listing(keys)}, and not "
                f"{listing(others)}."
            )

    def _metrics(self) -> list[Variant]:
        judged = all(source.spec.keys() & {"truth", "dataset", "graph", "network"} for source in self.sources)
        default = ["shd", "adjacency_f1", "arrowhead_f1"] if judged else ["edges"] * bool(self.config.data)
        metrics: dict[str, Variant] = {}
        for i, given in enumerate(default if self.config.metrics is None else self.config.metrics):
            metric = Metric(use=given) if isinstance(given, str) else given.model_copy(deep=True)
            metric.use = metric.use or metric.name
            name = metric.name or metric.use.rpartition(":")[2]
            kind, _, key = metric.use.partition(":")
            with at(f"metrics.{i}"):
                if kind == REPORTED and (not key or metric.options):
                    raise InputError("Write a number that methods report as reported:NAME, with no options.")
                if kind != REPORTED and not is_plugin(metric.use):
                    require_known("metric", [metric.use], [*METRICS, *COSTS])
                if name in metrics or (name in FIXED_COLUMNS and name != metric.use):
                    raise InputError(f"There is a column {name!r} already. Give the metric another `name`.")
                if metric.use in COSTS and (name != metric.use or metric.options):
                    raise InputError(f"{listing(COSTS)} take no name or options.")
            if metric.use == "held_out_likelihood" and not all("holdout" in s.spec for s in self.sources):
                raise InputError(f"metrics.{i}: It needs unseen rows. Give `data` a `holdout`, such as 0.2.")
            if kind == REPORTED:
                metrics[name] = Variant(name, {"use": REPORTED, "key": key}, "")
                continue
            if self.config.data is None and metric.use not in COSTS:
                raise InputError(f"metrics.{i}: It needs `data`. A method's own number is reported:NAME.")
            stamps = self._gather(metric, f"metrics.{i}")
            spec = metric.model_dump(exclude_defaults=True, exclude={"name"})
            metrics[name] = Variant(name, spec, digest(spec, stamps))
        metrics.setdefault("elapsed", Variant("elapsed", {"use": "elapsed"}, ""))
        return list(metrics.values())

    def _checks(self) -> Iterator[Check]:
        for i, claim in enumerate(self.config.claims):
            with at(f"claims.{i}"):
                if claim.basis == "published" and not claim.source and not self.config.paper:
                    raise InputError(
                        "A published claim needs a citation: its `source`, or the config's `paper`."
                    )
                yield from checks_of(claim, self.settings, [metric.label for metric in self.metrics])

    def _require_figures(self) -> None:
        for i, plot in enumerate(self.config.figures or ()):
            with at(f"figures.{i}"):
                require_known("metric of this config", [plot.metric], [m.label for m in self.metrics])
                require_known("swept value", [plot.by], self.settings[0])
                require_known("method", plot.methods or (), self.config.methods)

    def _gather(self, call: Call, path: str) -> Stamps:
        """Put the files of a call in the snapshot, and rename them as workers will find them."""
        stamps: Stamps = {}
        for key, value in {"use": call.use, **call.options}.items():
            with at(f"{path}.{key}"):
                if key in ("use", *SEAMS) and is_plugin(value):
                    value, added = self.snapshot.add_plugin(value)
                elif key == "knowledge" and isinstance(value, str):
                    value, added = self.snapshot.relative(value), self.snapshot.add(value)
                else:
                    continue
            setattr(call, key, value)
            stamps |= added
        with at(f"{path}.depends"):
            return stamps | {name: s for file in call.depends for name, s in self.snapshot.add(file).items()}

    def _name_columns(self) -> list[list[str]]:
        groups = (self.sources, self.methods)
        places = [dict.fromkeys(place for variant in group for place in variant.swept) for group in groups]
        taken = {*FIXED_COLUMNS, *(metric.label for metric in self.metrics)}
        names = sweeps.column_names(itertools.chain(*places), taken)
        if clashes := taken.intersection(names.values()):
            raise InputError(
                f"metrics: A sweep has the column {listing(clashes)}. Give the metric another name."
            )
        for variant in itertools.chain(*groups):
            variant.swept = {names[place]: value for place, value in variant.swept.items()}
        return [[names[place] for place in group] for group in places]
