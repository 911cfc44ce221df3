"""`fit`: from a graph and a table to a network."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from causal.base.checks import as_names, require_count, require_known, require_number, suggests_options
from causal.base.errors import DataError, InputError, OptionError, listing
from causal.base.seeds import generator
from causal.data.missing import judge_holes
from causal.graph.graphs import DAG, PDAG
from causal.kernels.threads import Crew
from causal.network.cells import NetworkCells, infer_states, read_cells
from causal.network.distributions.cpds import CPD, Gaussian, LinearGaussian, Table, require_table
from causal.network.distributions.states import States, as_states, on_position
from causal.network.distributions.structured import ConditionalGaussian, Logistic, NoisyOr
from causal.network.fitting.em import Learning
from causal.network.fitting.gaussian import fit_gaussian_by_em
from causal.network.fitting.regressions import fit_regressions
from causal.network.fitting.tables import fit_tables
from causal.network.network import Network
from causal.network.plates.template import Template

METHODS = ("ml", "map", "bayes", "variational", "gibbs")
KINDS = ("table", "noisy_or", "logistic", "gaussian")
RESTARTS_WITH_HIDDEN = 5


class Fitted(Network):
    """A network that was fitted to data.

    Attributes:
        posterior: For a Bayesian fit, that of each node's parameters. The network holds their means.
        trace: The objective at each iteration of the best start, or the log-likelihood of each Gibbs draw.
            Empty if nothing was iterated.
        notes: What was assumed or left out.
    """

    def __init__(self, model: Network, learning: Learning) -> None:
        super().__init__({**model.cpds, **learning.cpds}, ties=model.ties, equivalence=model.equivalence)
        self.posterior, self.notes = learning.posterior, tuple(learning.notes)
        self.trace = np.array(learning.trace)


@suggests_options
def fit(
    graph: DAG | PDAG | Network | Template,
    data: Any,
    *,
    method: str = "ml",
    cpds: Mapping[str, str] | None = None,
    hidden: Mapping[str, Any] | None = None,
    ess: float | None = None,
    concentration: float | None = None,
    restarts: int | None = None,
    iterations: int = 1000,
    tolerance: float = 1e-7,
    draws: int = 2000,
    seed: int | None = 0,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Fitted:
    """Estimate each node's distribution, from the rows in which no experiment targeted it.

    Missing cells and hidden variables are summed out by EM, which assumes that they are missing at random.

    Args:
        graph: A DAG or a PDAG. Or a network or template, whose states, kinds of distribution and ties are
            kept, and whose variables without a column are hidden.
        data: A `Data`, a DataFrame or an array.
        method: "ml" for maximum likelihood, "map" for the posterior's mode, or "bayes" for the posterior.
            With missing values in discrete data, that is found by "variational" Bayes, or sampled by "gibbs".
        cpds: The kind of distribution of some nodes: "table", "noisy_or", "logistic" or "gaussian". By
            default, a discrete node is a table, or logistic if it has a continuous parent.
        hidden: For each node that is never seen, its states, their number, or "continuous".
        ess: The prior's weight in imaginary rows, which a table spreads evenly over its cells. By default 1.
        concentration: The Dirichlet parameter of every cell, in place of that. For "map", by default 2.
        restarts: Further starts of EM, from random parameters. By default 5 with hidden variables, else 0.
        iterations: The most for each start.
        tolerance: EM stops when its objective gains less than this per row.
        draws: For "gibbs", after a fifth as many are discarded.
        seed: Of the restarts and the draws.
    """
    require_known("method", [method], METHODS)
    for name, value in (("ess", ess), ("concentration", concentration)):
        if value is not None:
            require_number(name, value, strict=True)
            if method == "ml":
                raise OptionError(f"{name} sets a prior, so it needs a method such as 'map' or 'bayes'.")
    require_count("iterations", iterations, 2)
    require_count("restarts", restarts or 0)
    require_count("draws", draws, 1)
    require_number("tolerance", tolerance)
    graph = graph.unroll() if isinstance(graph, Template) else graph
    if isinstance(graph, Network):
        if cpds or hidden:
            raise OptionError("A network has its own kinds and states, so `cpds` and `hidden` need a graph.")
        model = graph
    else:
        model = blank(graph, data, dict(cpds or {}), hidden or {})
    if stray := [
        node for node, cpd in model.cpds.items() if not isinstance(cpd, Table | NoisyOr | Logistic | Gaussian)
    ]:
        raise InputError(f"The distribution of {stray[0]!r} has no parameters for `fit`. See Template.gibbs.")
    cells = read_cells(data, model.cpds, model.states, hidden or ())
    unseen = [node for node, column in cells.columns.items() if column.missing.all()]
    if method == "map" and ess is None and concentration is None:
        concentration = 2
    restarts = (RESTARTS_WITH_HIDDEN if unseen else 0) if restarts is None else restarts
    learning = Learning(
        method=method,
        ess=ess or 1,
        concentration=concentration,
        restarts=restarts,
        iterations=iterations,
        tolerance=tolerance * cells.rows,
        draws=draws,
        rng=generator(seed),
        crew=Crew(n_jobs, None, progress),
    )
    if unseen:
        learning.notes.append(
            f"Never seen, so known only up to a relabelling or rescaling: {listing(unseen)}."
        )
    if always_set := sorted(set.intersection(*(set(targets) for targets, _ in cells.regimes()))):
        learning.notes.append(
            f"Set in every row, so their own mechanisms are unknown: {listing(always_set)}."
        )
    if getattr(data, "has_unknown_targets", False):
        learning.notes.append("The conditions were pooled, since their targets are unknown.")
    estimate(model, cells, learning, unseen, has_values=model is graph)
    return Fitted(model, learning)


def estimate(
    model: Network, cells: NetworkCells, learning: Learning, unseen: list[str], has_values: bool
) -> None:
    regressed = {node: cpd for node, cpd in model.cpds.items() if isinstance(cpd, Gaussian | Logistic)}
    needed = {name: cells.columns[name] for node in regressed for name in (node, *model.parents[node])}
    if needed.keys() & model.states.keys() or all(column.is_complete for column in needed.values()):
        if blocked := [node for node in unseen if node in needed]:
            raise DataError(
                f"{blocked[0]!r} can't be hidden, since regressions join discrete and continuous nodes."
            )
        if verdict := judge_holes(needed, "auto"):  # EM has no closed form here
            cells = cells.restricted(verdict.complete)
            learning.notes.append(verdict.note)
        fit_regressions(model, cells, learning)
    elif learning.method in ("ml", "map"):
        part = Network(regressed, ties=model.ties)
        fit_gaussian_by_em(part, cells._replace(columns=needed), learning, has_values=has_values)
    else:
        raise OptionError("With missing values, Gaussian nodes take the method 'ml' or 'map'.")
    if model.states:
        fit_tables(model, cells, learning)


def blank(graph: Any, data: Any, kinds: dict[str, str], hidden: Mapping[str, Any]) -> Network:
    """A network of the right shape, whose numbers mean nothing yet."""
    if not isinstance(graph, DAG | PDAG):
        hint = " Pass its `.graph`." if hasattr(graph, "graph") else ""
        raise InputError(f"fit takes a DAG, a PDAG or a network, not a {type(graph).__name__}.{hint}")
    if not isinstance(hidden, Mapping):
        raise OptionError(f"hidden maps each node to its states, as in {{{as_names(hidden)[0]!r}: 2}}.")
    require_known("node", [*kinds, *hidden], graph.nodes)
    require_known("kind of distribution", kinds.values(), KINDS)
    continuous = {node for node, kind in kinds.items() if kind == "gaussian"}
    states = dict(
        infer_states(data, [n for n in graph.nodes if n not in hidden], kinds.keys() - continuous, continuous)
    )
    for node, own in hidden.items():
        if isinstance(own, str):
            require_known("kind of hidden variable", [own], ["continuous"])
        else:
            states[node] = as_states(range(own) if isinstance(own, int | np.integer) else own)
    dag = graph if isinstance(graph, DAG) else graph.to_dag()
    equivalence = None if dag == graph else graph.apply_meek_rules()  # type: ignore[union-attr]
    cpds = {node: blank_cpd(node, sorted(dag.parents(node)), states, kinds.get(node)) for node in graph.nodes}
    return Network(cpds, equivalence=None if equivalence == dag else equivalence)


def blank_cpd(node: str, parents: Iterable[str], states: States, kind: str | None) -> CPD:
    switches, regressors = [p for p in parents if p in states], [p for p in parents if p not in states]
    if node not in states:
        shape = [len(states[parent]) for parent in switches]
        require_table([*shape, *[len(regressors) + 2] * 2], f"The regressions of {node!r}")
        family = ConditionalGaussian if switches else LinearGaussian
        return family.from_arrays(
            [*switches, *regressors], np.zeros((*shape, len(regressors) + 1)), np.ones(shape)
        )
    if kind == "logistic" or (kind is None and regressors):
        return Logistic(states[node], {parent: {} if parent in states else 0 for parent in parents})
    if kind == "noisy_or":
        if (on := on_position(states[node])) is None:
            raise InputError(
                f"The labels of {node!r} don't tell off from on. Fit a network with a NoisyOr instead."
            )
        return NoisyOr(dict.fromkeys(parents, 0.5), 0.5, [states[node][1 - on], states[node][on]])
    return Table(states[node], None, parents)
