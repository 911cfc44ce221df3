"""The result of `Network.marginals`."""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from causal.base.errors import listing
from causal.network.inference.exact import ExactInference
from causal.network.inference.factors import Evidence

LEAST_BATCH = 16  # Series with the same labels, from which a frame of them pays
MOST_SHOWN = 20  # variables in the repr


class Marginals(Mapping[str, pd.Series]):
    """A Series for each variable. Making those costs more than the inference, so it waits for a reader."""

    def __init__(self, exact: ExactInference, evidence: Evidence) -> None:
        self._exact, self._evidence, self._found = exact, evidence, exact.marginals(evidence)
        self._ready: dict[str, pd.Series] = {}

    def __getitem__(self, name: str) -> pd.Series:
        if name not in self._ready:
            if name not in self:
                raise KeyError(name)
            cells = self._found[name] if name in self._found else self._exact.marginal(name, self._evidence)
            self._ready[name] = self._exact.series(name, cells)
        return self._ready[name]

    def __iter__(self) -> Iterator[str]:
        """All will be read, and pandas takes Series from a frame faster than it makes them one by one."""
        alike: dict[int, list[str]] = {}
        for name, labels in self._exact.labels.items():
            if name in self._found and name not in self._ready:
                alike.setdefault(id(labels), []).append(name)
        for names in (names for names in alike.values() if len(names) >= LEAST_BATCH):
            table, labels = np.array([self._found[name] for name in names]).T, self._exact.labels[names[0]]
            self._ready.update(
                pd.DataFrame(table, labels.view(), pd.Index(names, object), copy=False).items()
            )
        return iter(self._exact.cpds)

    def __contains__(self, name: object) -> bool:
        return name in self._exact.cpds

    def __len__(self) -> int:
        return len(self._exact.cpds)

    def __repr__(self) -> str:
        lines = [f"<Marginals of {len(self):,} variables>"]
        for name in itertools.islice(self._exact.cpds, MOST_SHOWN):
            if name in self._found or name in self._ready:
                cells = listing(f"{label} {value:.4g}" for label, value in self[name].items())
            else:
                cells = "computed when it is looked up"
            lines.append(f"{name}: {cells}")
        if len(self) > MOST_SHOWN:
            lines.append(f"and {len(self) - MOST_SHOWN:,} more")
        return "\n".join(lines)
