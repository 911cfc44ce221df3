"""The effects of all pairs of variables, ranked."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from causal.base.arrays import Array
from causal.base.checks import as_names, suggests_options
from causal.base.memory import require_memory
from causal.base.seeds import generator
from causal.data.columns import CategoricalColumn
from causal.data.table import Data
from causal.effects.adjustment import NotIdentified
from causal.effects.draws import EffectDraws
from causal.effects.effect import NOTICEABLE, prepare, require_varying, structure_of
from causal.effects.estimators import NoEvidence, Query
from causal.effects.identification import answers
from causal.effects.structure import Structure
from causal.graph.graphs import Graph, Names

LABELS = ("cause", "outcome", "treated", "control", "state")
FIGURES = ("estimate", "low", "high")
Row = tuple[Any, ...]


@suggests_options
def rank_effects(
    data: Any,
    graph: Any,
    *,
    cause: Names | None = None,
    outcome: Names | None = None,
    level: float = 0.95,
    draws: int | None = 1000,
    seed: int | None = 0,
) -> pd.DataFrame:
    """The effect of each variable on each other, the strongest first.

    Args:
        cause: Only these causes. Likewise `outcome`.

    The other options are those of `effect`.

    Returns:
        A row per pair, with its `estimate` and the interval from `low` to `high`. A graph adds the `least`
        and `greatest` possible value, and a posterior `probability_zero`. `strength` is the size of the
        estimate, or the smallest possible one, with continuous variables in standard deviations. Categories
        have a row for each `treated` state against the first, and for each `state` of the outcome.
    """
    data, graph = prepare(data, graph, level, draws)
    everything, rng = sorted(set(data.variables).intersection(graph.nodes)), generator(seed)
    causes, outcomes = (
        everything if names is None else sorted(set(as_names(names))) for names in (cause, outcome)
    )
    require_varying(data, graph, sorted({*causes, *outcomes}))
    require_memory(400 * len(causes) * len(outcomes), "A table of all pairs", "Name the causes or outcomes.")
    if isinstance(graph, Graph):
        rows = graph_rows(data, graph, causes, outcomes, level, rng)
        table = pd.DataFrame(rows, columns=[*LABELS, *FIGURES, "least", "greatest", "strength"])
    else:
        drawn = EffectDraws(data, graph, draws, rng)
        table = pd.DataFrame(
            posterior_rows(drawn, causes, outcomes, level), columns=[*LABELS, *FIGURES, "probability_zero"]
        )
        table["strength"] = table["estimate"].abs()
    units = dict.fromkeys(data.variables, 1.0) | {
        name: float(data.values([name])[0].std()) for name in data.variables_of_type("continuous")
    }
    table["strength"] *= table["cause"].map(units) / table["outcome"].map(units)
    reach = table[["low", "high"]].abs().max(axis=1).fillna(math.inf) > 0  # sure zeros go last
    table = table.iloc[
        np.lexsort((~reach.to_numpy(np.bool_), -table["strength"].fillna(0).to_numpy(np.float64)))
    ]
    return table.drop(columns=list(LABELS[2:]) if data.kind == "continuous" else []).reset_index(drop=True)


def queries(data: Data, cause: str, outcome: str) -> Iterator[Query]:
    columns = data.cells([cause, outcome])
    levels, states = (column.states if isinstance(column, CategoricalColumn) else None for column in columns)
    contrasts = [None] if levels is None else [(treated, levels[0]) for treated in levels[1:]]
    chosen = [None] if states is None or len(states) == 2 else states
    return (Query(data, cause, outcome, *pair) for pair in itertools.product(contrasts, chosen))


def labels(query: Query) -> Row:
    return query.cause, query.outcome, *query.levels, query.state


def graph_rows(
    data: Data,
    graph: Graph,
    causes: Sequence[str],
    outcomes: Sequence[str],
    level: float,
    rng: np.random.Generator,
) -> Iterator[Row]:
    structure = structure_of(data, graph)
    for cause in causes:
        structure.forget()
        for query in (q for outcome in outcomes if outcome != cause for q in queries(data, cause, outcome)):
            yield *labels(query), *graph_figures(query, structure, level, rng)


def graph_figures(query: Query, structure: Structure, level: float, rng: np.random.Generator) -> Row:
    """They are blank where the effect is not identified, or too few rows bear on it."""
    if query.outcome not in structure.routes(query.cause):
        return (0.0,) * 6
    try:
        estimates = [answer.estimate for answer in answers(query, structure, None, rng)]
    except (NoEvidence, NotIdentified):
        return (math.nan,) * 6
    values, ends = [own.value for own in estimates], [end for own in estimates for end in own.interval(level)]
    only = values[0] if len(values) == 1 else math.nan
    return only, min(ends), max(ends), min(values), max(values), min(map(abs, values))


def posterior_rows(
    drawn: EffectDraws, causes: Sequence[str], outcomes: Sequence[str], level: float
) -> Iterator[Row]:
    data, linear, step = drawn.data, drawn.data.kind == "continuous", drawn.causes_at_a_time
    for start in range(0, len(causes), step):
        some = causes[start : start + step]
        sums = drawn.path_sums(
            drawn.weights if linear else drawn.arrows, [drawn.index[name] for name in some]
        )
        for i, cause in enumerate(some):
            others = [outcome for outcome in outcomes if outcome != cause]
            values = sums[:, [drawn.index[outcome] for outcome in others], i].T
            named: list[Row] = [(cause, outcome, None, None, None) for outcome in others]
            zero = np.mean(values == 0, axis=1)
            if not linear and others:
                asked = [
                    (j, query) for j, outcome in enumerate(others) for query in queries(data, cause, outcome)
                ]
                named, zero = [labels(query) for _, query in asked], zero[[j for j, _ in asked]]
                values = np.array([drawn.by_adjustment(query, values[j] > 0) for j, query in asked])
            figures = np.column_stack([*summaries(values, level), zero]).tolist()
            yield from ((*row, *own) for row, own in zip(named, figures, strict=True))


def summaries(values: Array, level: float) -> Array:
    """The mean and the interval of each row. A few draws without a value are left out."""
    tails, lacking = [(1 - level) / 2, (1 + level) / 2], np.isnan(values).mean(axis=1)
    figures = np.vstack([values.mean(axis=1), np.quantile(values, tails, axis=1)])
    for row in np.flatnonzero((lacking > 0) & (lacking <= NOTICEABLE)):
        figures[:, row] = np.nanmean(values[row]), *np.nanquantile(values[row], tails)
    return figures
