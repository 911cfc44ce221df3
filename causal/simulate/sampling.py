"""Simulated tables: observations, experiments, hidden variables and missing cells."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from causal.base.checks import as_names, require_count, require_known, require_number, suggests_options
from causal.base.errors import OptionError
from causal.base.seeds import generator
from causal.datasets.dataset import Dataset
from causal.graph.graphs import DAG
from causal.network.distributions.cpds import Values
from causal.network.network import Network
from causal.simulate.mechanisms import as_mechanism
from causal.simulate.troubles import Choice, Troubles

TARGETS = "targets"


@suggests_options
def simulate_data(
    dag: DAG | Network,
    rows: int,
    *,
    mechanism: str | Mapping[str, Any] | None = None,
    targets: int | Sequence[str | Sequence[str]] = (),
    rows_per_target: int | None = None,
    intervention: str = "perfect",
    shift: float = 2,
    spread: float = 1,
    hidden: int | Sequence[str] = (),
    missing_rate: float = 0,
    troubles: Choice | Sequence[Choice] = (),
    standardize: bool = True,
    seed: int | None = None,
) -> Dataset:
    """Draw a table, with its columns in random order. The result has `.data`, `.frame` and `.truth`.

    Args:
        dag: A DAG, which gets random mechanisms, or a network, which has its own.
        rows: The number of observational rows.
        mechanism: "linear_gaussian" (the default), "linear", "nonlinear", "discrete" or "mixed", or a
            mapping with options, such as {"model": "linear", "noise": "uniform"}.
        targets: A set of targets for each experiment, or a number of experiments on one random node each.
            The frame then has a column "targets".
        rows_per_target: The rows that each experiment adds. By default, as many as `rows`.
        intervention: "perfect" draws a target from Normal(shift, spread²), or uniformly from its states.
            "soft" adds `shift` to it, or sets half of its cells to one state.
        shift: In the target's units before standardising.
        spread: Likewise.
        hidden: The nodes to leave out of the table, or how many. Common causes are chosen first.
        missing_rate: The probability that a cell is missing, independently of all else.
        troubles: What makes the table like a real one: any of "skewed", "outliers", "heavy_tails",
            "heteroscedastic", "curved", "products", "ratings", "categories", "counts", "zero_inflated",
            "mixed", "rare_flags", "missing", "missing_code" and "redundant". Each is a name, or a mapping
            with options, such as {"name": "outliers", "rate": 0.05}.
        standardize: Give continuous columns mean 0 and variance 1, so that variances don't tell the order.
        seed: The same seed gives the same table, and the same mechanisms for any number of rows.
    """
    rows_per_target = rows if rows_per_target is None else rows_per_target
    require_count("rows", rows)
    require_count("rows_per_target", rows_per_target, 1 if targets else 0)
    require_known("kind of intervention", [intervention], ("soft", "perfect"))
    require_number("shift", shift, -math.inf)
    require_number("spread", spread)
    require_number("missing_rate", missing_rate, 0, 1)
    for_mechanisms, for_design, for_rows, for_troubles = generator(seed).spawn(4)
    chosen = Troubles(troubles, for_troubles)
    network = chosen.remodel(as_network(dag, chosen.mechanism(mechanism), for_mechanisms))
    unseen = choose_hidden(network.dag, hidden, for_design)
    columns = for_design.permutation(sorted(set(network.cpds) - unseen)).tolist()
    regimes = choose_targets(columns, targets, for_design)
    total = rows + len(regimes) * rows_per_target
    require_count("The number of rows", total, 1)
    starts: dict[str, list[int]] = {}  # the first row of each experiment on a node
    for i, regime in enumerate(regimes):
        for node in regime:
            starts.setdefault(node, []).append(rows + i * rows_per_target)

    def intervene(node: str, values: Values) -> None:
        states = len(network.states.get(node, ()))
        for start in starts.get(node, ()):
            cells = values[start : start + rows_per_target]
            if states and intervention == "perfect":
                cells[:] = for_rows.integers(states, size=len(cells))
            elif states:
                cells[for_rows.random(len(cells)) < 0.5] = for_rows.integers(states)
            elif intervention == "perfect":
                cells[:] = for_rows.normal(shift, spread, len(cells))
            else:
                cells += shift

    values = network.forward(total, for_rows, intervene)
    for node in columns:
        if standardize and node not in network.states:
            values[node] -= values[node].mean()
            values[node] /= values[node].std() or 1
    frame = network.to_frame({node: values[node] for node in columns})
    frame, truth = chosen.record(frame, dag if isinstance(dag, DAG) else network.dag)
    options = {}
    if missing_rate:
        frame = frame.mask(np.column_stack([for_rows.random(total) < missing_rate for _ in frame.columns]))
        options["missing"] = "drop"
    if regimes:
        labels = np.array(["", *map("+".join, regimes)], object)
        frame[TARGETS] = labels.repeat([rows, *[rows_per_target] * len(regimes)])
        options |= {"targets": TARGETS, "intervention": intervention}
    return Dataset(frame, truth, options)


def as_network(source: DAG | Network, mechanism: str | Mapping[str, Any] | None, rng: Generator) -> Network:
    if isinstance(source, DAG):
        return as_mechanism(mechanism or "linear_gaussian").network(source, rng)
    if not isinstance(source, Network):
        raise OptionError(f"Simulation needs a DAG or a network, not a {type(source).__name__}.")
    if mechanism is not None:
        raise OptionError("A network has its own mechanisms. For random ones, simulate from its DAG.")
    if source.undirected_edges:
        raise OptionError("This network has undirected edges, so it is no truth to simulate from. Fit a DAG.")
    return source


def choose_hidden(dag: DAG, hidden: int | Iterable[str], rng: Generator) -> set[str]:
    if isinstance(hidden, int | np.integer):
        require_number("hidden", hidden, 0, len(dag.nodes) - 1)
        shuffled = rng.permutation(sorted(dag.nodes)).tolist()
        return set(sorted(shuffled, key=lambda node: len(dag.children(node)) < 2)[:hidden])
    require_known("hidden node", as_names(hidden), dag.nodes)
    return set(as_names(hidden))


def choose_targets(columns: list[str], targets: int | Iterable[Any], rng: Generator) -> list[tuple[str, ...]]:
    if targets and TARGETS in columns:
        raise OptionError(f"The column of targets is called {TARGETS!r}, so no node can be. Rename the node.")
    if isinstance(targets, int | np.integer):
        require_number("targets", targets, 0, len(columns))
        return [(node,) for node in rng.permutation(columns)[:targets].tolist()]
    regimes = [as_names(regime) for regime in ([targets] if isinstance(targets, str) else targets)]
    require_known("target", (node for regime in regimes for node in regime), columns)
    return [tuple(sorted(set(regime))) for regime in regimes]
