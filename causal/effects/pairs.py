"""The effects of all pairs of variables, ranked."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from causal.base.arrays import Array
from causal.base.checks import as_names, suggests_options
from causal.base.memory import require_memory
from causal.base.noted import with_notes
from causal.base.seeds import generator
from causal.data.columns import CategoricalColumn
from causal.data.table import Data
from causal.effects.adjustment import NotIdentified
from causal.effects.draws import DrawSummary, EffectDraws, summarise
from causal.effects.effect import prepare, require_varying, structure_of, worst_caveats
from causal.effects.estimators import NoEvidence
from causal.effects.identification import answers
from causal.effects.query import Query
from causal.effects.structure import Structure
from causal.graph.graphs import Names
from causal.posterior.posterior import Posterior

LABELS = ("cause", "outcome", "treated", "control", "state")
GRAPH_FIGURES = ("estimate", "low", "high", "least", "greatest", "strength")
POSTERIOR_FIGURES = ("estimate", "low", "high", "probability_zero", "strength")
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
        have a row for each `treated` state against the first, and for each `state` of the outcome. `note`
        is what a reader should know of one row, and `.attrs["notes"]` of all. Both print below the table.
    """
    data, graph, notes = prepare(data, graph, "rank_effects", level, draws)
    hidden = () if isinstance(graph, Posterior) else graph.hidden
    everything = sorted(set(data.variables).intersection(graph.nodes).difference(hidden))
    rng = generator(seed)
    causes = everything if cause is None else sorted(set(as_names(cause)))
    outcomes = everything if outcome is None else sorted(set(as_names(outcome)))
    require_varying(data, graph, sorted({*causes, *outcomes}))
    require_memory(400 * len(causes) * len(outcomes), "A table of all pairs", "Name the causes or outcomes.")
    if isinstance(graph, Posterior):
        drawn = EffectDraws(data, graph, draws, rng)
        notes += drawn.notes
        rows = posterior_rows(drawn, causes, outcomes, level)
        table = pd.DataFrame(rows, columns=[*LABELS, *POSTERIOR_FIGURES, "note"])
    else:
        rows = graph_rows(data, structure_of(data, graph), causes, outcomes, level, rng)
        table = pd.DataFrame(rows, columns=[*LABELS, *GRAPH_FIGURES, "note"])
    if data.kind == "continuous":
        table = table.drop(columns=["treated", "control", "state"])
    if noted := (table["note"] != "").sum():
        notes.append(f"{noted:,} of the {len(table):,} effects have a note of their own.")
    return with_notes(strongest_first(table, data), notes)


def strongest_first(table: pd.DataFrame, data: Data) -> pd.DataFrame:
    """With the strengths made free of units. Of equally weak effects, the sure zeros go last."""
    units = {
        name: 1.0 if isinstance(column, CategoricalColumn) else float(column.observed.std())
        for name, column in zip(data.variables, data.cells(data.variables), strict=True)
    }
    strength = table["strength"] * (table["cause"].map(units) / table["outcome"].map(units))
    is_sure_zero = (table["low"] == 0) & (table["high"] == 0)
    order = np.lexsort((is_sure_zero.to_numpy(np.bool_), -strength.fillna(0).to_numpy(np.float64)))
    return table.assign(strength=strength).iloc[order].reset_index(drop=True)


def queries(data: Data, cause: str, outcome: str) -> list[Query]:
    """Each state of the cause against its first, and each of the outcome's unless it has only two."""
    x, y = data.cells([cause, outcome])
    contrasts: list[Any] = [None]
    if isinstance(x, CategoricalColumn):
        contrasts = [(treated, x.states[0]) for treated in x.states[1:]]
    states = y.states if isinstance(y, CategoricalColumn) and len(y.states) > 2 else [None]
    return [Query(data, cause, outcome, contrast, state) for contrast in contrasts for state in states]


def labels(query: Query) -> Row:
    return query.cause, query.outcome, *query.levels, query.state


def graph_rows(
    data: Data,
    structure: Structure,
    causes: Sequence[str],
    outcomes: Sequence[str],
    level: float,
    rng: np.random.Generator,
) -> Iterator[Row]:
    for cause in causes:
        structure.forget()
        for outcome in outcomes:
            if outcome != cause:
                for query in queries(data, cause, outcome):
                    yield *labels(query), *graph_figures(query, structure, level, rng)


def graph_figures(query: Query, structure: Structure, level: float, rng: np.random.Generator) -> Row:
    """The figures and the note. They are blank where the effect is not identified, or too few rows bear on
    it, and the note says which."""
    if query.outcome not in structure.routes(query.cause):
        return *[0.0] * len(GRAPH_FIGURES), ""
    try:
        found = answers(query, structure, None, rng)
    except (NoEvidence, NotIdentified) as failure:
        return *[math.nan] * len(GRAPH_FIGURES), str(failure)
    values = [answer.estimate.value for answer in found]
    ends = [end for answer in found for end in answer.estimate.interval(level)]
    estimate = values[0] if len(values) == 1 else math.nan
    strength = min(map(abs, values))
    return estimate, min(ends), max(ends), min(values), max(values), strength, " ".join(worst_caveats(found))


def posterior_rows(
    drawn: EffectDraws, causes: Sequence[str], outcomes: Sequence[str], level: float
) -> Iterator[Row]:
    step = drawn.causes_at_a_time
    for start in range(0, len(causes), step):
        some = causes[start : start + step]
        totals = drawn.totals(some)
        for i, cause in enumerate(some):
            if others := [outcome for outcome in outcomes if outcome != cause]:
                own = totals[:, [drawn.index[outcome] for outcome in others], i].T
                yield from rows_of_cause(drawn, cause, others, own, level)


def rows_of_cause(
    drawn: EffectDraws, cause: str, outcomes: Sequence[str], totals: Array, level: float
) -> Iterator[Row]:
    """`totals` is [outcome, draw]."""
    zeros = np.mean(totals == 0, axis=1).tolist()
    if drawn.is_linear:  # the totals are the effects, and all of them are summarised at once
        for outcome, summary, zero in zip(outcomes, summarise(totals, level), zeros, strict=True):
            yield cause, outcome, None, None, None, *posterior_figures(summary, zero, [])
        return
    for outcome, paths, zero in zip(outcomes, totals, zeros, strict=True):
        for query in queries(drawn.data, cause, outcome):
            values, notes = drawn.values(query, paths)
            (summary,) = summarise(values[None], level)
            yield *labels(query), *posterior_figures(summary, zero, notes)


def posterior_figures(summary: DrawSummary, zero: float, notes: list[str]) -> Row:
    note = " ".join([*notes, *summary.notes])
    return summary.mean, summary.low, summary.high, zero, abs(summary.mean), note
