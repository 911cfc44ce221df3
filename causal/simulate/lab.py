"""`Lab`: a simulated system on which experiments can be made one after another."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from causal.base.checks import as_names, suggests_options
from causal.base.seeds import generator
from causal.data.table import Data
from causal.graph.graphs import DAG
from causal.network.network import Network
from causal.simulate.sampling import TARGETS, as_network, simulate_data


class Lab:
    """The options are those of `simulate_data`, which gives the same observations from the same seed.

    Attributes:
        truth: The DAG behind the data.
    """

    @suggests_options
    def __init__(
        self,
        dag: DAG | Network,
        rows: int = 1000,
        *,
        mechanism: str | Mapping[str, Any] | None = None,
        rows_per_target: int | None = None,
        intervention: str = "perfect",
        shift: float = 2,
        spread: float = 1,
        seed: int | None = None,
    ) -> None:
        self._seed = int(generator(None).integers(2**62)) if seed is None else seed
        self._network = as_network(dag, mechanism, generator(self._seed).spawn(1)[0])
        self._intervention = intervention
        self._options: dict[str, Any] = {
            "rows_per_target": rows if rows_per_target is None else rows_per_target,
            "intervention": intervention,
            "shift": shift,
            "spread": spread,
            "standardize": False,  # each experiment would get a scale of its own
        }
        self._observed = simulate_data(self._network, rows, **self._options, seed=self._seed).frame
        self.truth = dag if isinstance(dag, DAG) else dag.dag

    def __repr__(self) -> str:
        size = f"{len(self.truth.nodes):,} nodes and {len(self.truth.edges):,} edges"
        return f"<Lab: {size}; {len(self._observed):,} observations, {self._intervention} interventions>"

    def data(self, experiments: Iterable[Any] = ()) -> Data:
        """The observations and these experiments' rows. A further experiment changes no earlier row."""
        frames = [self._observed.assign(**{TARGETS: ""})]
        for number, targets in enumerate(experiments):
            seed = int(np.random.SeedSequence([self._seed, number]).generate_state(1)[0])
            made = simulate_data(self._network, 0, targets=[as_names(targets)], **self._options, seed=seed)
            frames.append(made.frame)
        if len(frames) == 1:
            return Data(self._observed)
        return Data(pd.concat(frames, ignore_index=True), targets=TARGETS, intervention=self._intervention)
