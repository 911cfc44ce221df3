"""`Network`: a DAG with a conditional distribution at each node."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causal.base.checks import as_names, require_count, require_number, suggests_options
from causal.base.errors import InputError, listing, unknown
from causal.base.memory import require_memory
from causal.base.seeds import generator
from causal.graph.graphs import DAG, PDAG, Names
from causal.graph.paths import topological_order
from causal.network.distributions.conjugate import require_precisions
from causal.network.distributions.cpds import CPD, Mechanism, Values
from causal.network.distributions.states import position
from causal.network.interventions import Recent, cut_class, fingerprint, replacement, require_identified

if TYPE_CHECKING:
    from causal.network.inference.exact import Exact

Settings = Mapping[str, Any] | None  # or a Series


class Network:
    """A Bayesian network.

    Args:
        cpds: Each variable's distribution given its parents.
        ties: Variables with the same entry here share their parameters.
        equivalence: A class of which the DAG is just one member. `do` then answers only where all agree.

    Attributes:
        dag: The graph that the parents make.
        states: The labels of each discrete variable.
        order: The variables, each after its parents.
    """

    def __init__(
        self,
        cpds: Mapping[str, Mechanism],
        *,
        ties: Mapping[str, str] | None = None,
        equivalence: PDAG | None = None,
    ) -> None:
        if not isinstance(cpds, Mapping) or not cpds or not all(hasattr(c, "draw") for c in cpds.values()):
            raise InputError("A network needs a mapping from names to distributions, such as Table.")
        bound: dict[str, Any] = {str(node): cpd for node, cpd in cpds.items()}
        self.states = {node: cpd.states for node, cpd in bound.items() if cpd.states is not None}
        for node, cpd in bound.items():
            try:
                if stray := [parent for parent in cpd.parents if parent not in bound]:
                    raise InputError(unknown("parent", stray[0], bound))
                if len(set(cpd.parents)) < len(cpd.parents):
                    raise InputError(f"A parent is listed twice among {listing(cpd.parents)}.")
                bound[node] = cpd.bind(self.states) if isinstance(cpd, CPD) else cpd
            except InputError as error:
                raise InputError(f"In the distribution of {node!r}: {error}") from None
        require_precisions(bound)
        self.cpds: Mapping[str, Any] = MappingProxyType(bound)
        self.parents = {node: cpd.parents for node, cpd in bound.items()}
        self.order = topological_order({node: sorted(own) for node, own in self.parents.items()})
        self.ties, self.equivalence = dict(ties or {}), equivalence

    def __repr__(self) -> str:
        return f"<Network: {len(self.cpds):,} variables, {sum(map(len, self.parents.values())):,} edges>"

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return kept | {"cpds": dict(self.cpds)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, cpds=MappingProxyType(state["cpds"]))

    @cached_property
    def dag(self) -> DAG:
        return DAG([(parent, node) for node, own in self.parents.items() for parent in own], self.cpds)

    @property
    def graph(self) -> DAG | PDAG:
        """The DAG, with lines for the edges whose direction is arbitrary."""
        return self.dag if self.equivalence is None else self.equivalence

    @property
    def parameter_count(self) -> int:
        """The free parameters. Tied ones count once."""
        return sum(self.cpds[group[0]].parameter_count for group in self._tied_groups(self.cpds))

    def _tied_groups(self, nodes: Iterable[str]) -> list[list[str]]:
        """These variables, grouped by the parameters that they share."""
        groups: dict[tuple[bool, str], list[str]] = {}
        for node in nodes:
            groups.setdefault((node in self.ties, self.ties.get(node, node)), []).append(node)
        return list(groups.values())

    def _repr_html_(self) -> str:
        from causal.graph.io.drawing import as_html

        return as_html(self.dag, len(self.dag.nodes), [repr(self)[1:-1]])

    @suggests_options
    def query(self, variables: Names, given: Settings = None, *, do: Settings = None) -> Any:
        """The exact distribution of one variable, or the joint one of several.

        Args:
            variables: Discrete ones give a Series indexed by state. A continuous one gives a Series of its
                mean and variance, and several give their `.mean` and `.covariance`.
            given: Variables that were seen, each with its state or number.
            do: Variables that were set, as in the method `do`. What was seen, was seen afterwards.
        """
        names, evidence = self.known(variables), self.encode(given)
        return self._intervened(do, [*names, *evidence])._exact.query(names, evidence)

    @suggests_options
    def marginals(self, given: Settings = None, *, do: Settings = None) -> Mapping[str, pd.Series]:
        """What `query` gives for each variable, from one pass."""
        return self._intervened(do, self.cpds)._exact.marginals(self.encode(given))

    @suggests_options
    def log_probability(self, evidence: Settings, *, do: Settings = None) -> float:
        """Of seeing these values; a log density if some are continuous."""
        encoded = self.encode(evidence)
        return self._intervened(do, encoded)._exact.log_probability(encoded)

    @suggests_options
    def probability(self, evidence: Settings, *, do: Settings = None) -> float:
        """Of seeing these values. For hundreds of them, use `log_probability`."""
        return float(np.exp(self.log_probability(evidence, do=do)))

    @suggests_options
    def most_probable(
        self, given: Settings = None, *, do: Settings = None, variables: Names | None = None
    ) -> dict[str, Any]:
        """The jointly most probable values of the unobserved variables, or of some, summing out the rest."""
        evidence = self.encode(given)
        names = [node for node in self.cpds if node not in evidence] if variables is None else variables
        network = self._intervened(do, [*self.known(names), *evidence])
        return network._exact.most_probable(self.known(names), evidence)

    @suggests_options
    def estimate(
        self,
        variables: Names,
        given: Settings = None,
        *,
        do: Settings = None,
        method: str = "likelihood_weighting",
        draws: int = 20_000,
        seed: int | None = None,
    ) -> pd.DataFrame:
        """Approximate marginals, in the columns `estimate` and `standard_error`.

        The rows are those of `query`; for a list of variables, under each one's name. The method is
        "likelihood_weighting", for any network, or "gibbs", for unlikely evidence on discrete variables.
        """
        from causal.network.inference.approximate import estimate

        names, evidence = self.known(variables), self.encode(given)
        network = self._intervened(do, [*names, *evidence])
        tables = estimate(network, names, evidence, method, draws, generator(seed))
        if np.isscalar(variables):
            return tables[names[0]]
        return pd.concat({node: own.set_axis(own.index.astype(object)) for node, own in tables.items()})

    def predict(self, data: Any, column: str) -> pd.DataFrame:
        """For each row, the distribution of a column given the row's other cells.

        The result has a column for each state, or the columns `mean` and `variance`. It is the posterior
        predictive distribution if the network has a posterior, and the plug-in one otherwise.
        """
        from causal.network.inference.rows import predict

        return predict(self, data, *self.known(str(column)))

    def impute(self, data: Any) -> pd.DataFrame:
        """The table with each missing cell filled by its most probable state or its mean, given its row.

        Variables without a column get one. Filled cells vary less than real ones, so don't learn from them.
        """
        from causal.network.inference.rows import impute

        return impute(self, data)

    def log_likelihood(self, data: Any) -> float:
        """Of a table. Missing cells and columns are summed out, and a cell that was set adds nothing."""
        from causal.network.inference.rows import log_likelihood

        return log_likelihood(self, data)

    def do(self, settings: Settings) -> "Network":
        """The network after an intervention, which cuts each target from its parents.

        Args:
            settings: For each target a state or a number; a mapping from states to probabilities; or a
                distribution such as `Table` or `LinearGaussian`, which may have parents of its own.
        """
        return self._intervened(settings, self.cpds)

    def _intervened(self, settings: Settings, outcomes: Iterable[str]) -> "Network":
        """Like `do`, for questions about these variables alone."""
        if not (chosen := as_mapping(settings)):
            return self
        cpds = {node: replacement(self, self.known(node)[0], value) for node, value in chosen.items()}
        if self.equivalence is not None:
            require_identified(self.equivalence, cpds, outcomes)

        def operate() -> Network:
            ties = {node: tie for node, tie in self.ties.items() if node not in cpds}
            rest = None if self.equivalence is None else cut_class(self.equivalence, cpds)
            return Network({**self.cpds, **cpds}, ties=ties, equivalence=rest)

        return self._surgeries.get(frozenset(map(fingerprint, cpds.items())), operate)

    @suggests_options
    def sample(self, rows: int, *, do: Settings = None, seed: int | None = None) -> pd.DataFrame:
        """Independent draws, with discrete variables as `category` columns.

        Args:
            rows: How many.
            do: Variables to set, as in the method `do`.
            seed: The same seed gives the same rows.
        """
        require_count("rows", rows)
        return self.to_frame(self.do(do).forward(rows, generator(seed), lambda node, values: None))

    def forward(
        self, rows: int, rng: np.random.Generator, intervene: Callable[[str, Values], None]
    ) -> dict[str, Values]:
        """Draw each variable after its parents. `intervene` may alter its values before its children's."""
        cells = rows * (8 * len(self.cpds) - 7 * len(self.states) + 32)
        require_memory(2 * cells, f"Drawing {rows:,} rows", "Draw fewer.")
        values: dict[str, Values] = {}
        for node in self.order:
            cpd = self.cpds[node]
            values[node] = cpd.draw([values[parent] for parent in cpd.parents], rows, rng)
            intervene(node, values[node])
        return {node: values[node] for node in self.cpds}

    def to_frame(self, values: Mapping[str, Values]) -> pd.DataFrame:
        """Label the positions that `forward` gives."""
        columns = {
            node: pd.Categorical.from_codes(cells, dtype=self._dtypes[node], validate=False)
            if node in self.states
            else cells
            for node, cells in values.items()
        }
        return pd.DataFrame(columns, copy=not self.states)  # a copy joins the numbers into one block

    def known(self, variables: Names) -> tuple[str, ...]:
        for name in (names := as_names(variables)):
            if name not in self.cpds:
                raise InputError(unknown("variable", name, self.cpds))
        return names

    def encode(self, settings: Settings) -> dict[str, Any]:
        """Numbers, and positions among states."""
        encoded: dict[str, Any] = {}
        values = as_mapping(settings)
        for node, value in zip(self.known(values), values.values(), strict=True):
            if node in self.states:
                encoded[node] = position(node, value, self.states[node])
            else:
                require_number(f"The value of {node!r}", value, -math.inf)
                encoded[node] = float(value)
        return encoded

    @cached_property
    def _dtypes(self) -> dict[str, pd.CategoricalDtype]:
        texts = {node: repr(states) for node, states in self.states.items()}  # (0, 1) equals (False, True)
        distinct = {texts[node]: states for node, states in self.states.items()}
        dtypes = {text: pd.CategoricalDtype(pd.Index(s, tupleize_cols=False)) for text, s in distinct.items()}
        return {node: dtypes[text] for node, text in texts.items()}

    @cached_property
    def _exact(self) -> "Exact":
        from causal.network.inference.exact import Exact

        return Exact(self)

    @cached_property
    def _surgeries(self) -> Recent:
        return Recent(8)


def as_mapping(settings: Settings) -> Mapping[str, Any]:
    if settings is not None and not isinstance(settings, Mapping | pd.Series):
        raise InputError(f"Expected a mapping from variables to their values, not {settings!r}.")
    return {} if settings is None else dict(settings.items())
