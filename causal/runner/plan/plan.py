"""The plan: every run of a config, with the seeds and keys that follow from its content."""

import functools
import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from causal.base.checks import require_known
from causal.base.errors import InputError, listing
from causal.runner.config import sweeps
from causal.runner.config.claims import Check, checks_of, require_swept
from causal.runner.config.reading import at, read_config
from causal.runner.fingerprints import digest, seed_from
from causal.runner.jobs.metrics import COSTS, PICTURES, REPORTED
from causal.runner.plan.snapshot import Snapshot
from causal.runner.plan.variants import (
    FIXED_COLUMNS,
    MOST_RUNS,
    Variant,
    method_variants,
    metric_variants,
    source_variants,
)

MOST_SETTINGS = 50_000
MOST_PICTURES = 24  # settings whose first graph is drawn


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
        self.sources = source_variants(self.config, self.snapshot)
        self.methods = method_variants(self.config, self.sources, self.snapshot)
        self.metrics = metric_variants(self.config, self.sources, self.snapshot)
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
                        yield Run(
                            data, method, replicate, data_seed=data_seed, seed=seed, key=key, drawn=drawn
                        )

    @functools.cached_property
    def places(self) -> NDArray[np.int64]:
        """places[setting, replicate] is that run's position in the plan, or -1 if there is no such run."""
        made = np.arange(self.config.replicates) < self.attempts[:, None]
        source = np.repeat(np.arange(len(self.sources)), list(map(len, self.settings_by_source)))
        setting, replicate = np.nonzero(made)
        order = np.lexsort((setting, replicate, source[setting]))
        places = np.full(made.shape, -1)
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
        if run.drawn:
            specs[self.stored_as(run, PICTURES)] = {"use": PICTURES}
        return specs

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
