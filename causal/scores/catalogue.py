"""Choosing a score, and scoring a graph of one's own."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from causal.base.arrays import Array
from causal.base.catalogue import Catalogue
from causal.base.checks import as_names, build_named, require_known, suggests_options
from causal.base.errors import InputError, OptionError
from causal.data.table import Data, as_data
from causal.graph.graphs import DAG, PDAG
from causal.kernels.threads import Crew
from causal.scores.cache import Rules, look_up, remember
from causal.scores.function import FunctionScore, ScoreFunction, expose_prior
from causal.scores.priors import FunctionPrior, Prior, PriorChoice, as_prior
from causal.scores.seam import Score

SCORES = Catalogue[type[Score]](
    "causal.scores",
    bic="named:BIC",
    bdeu="named:BDeu",
    bge="named:BGe",
    k2="named:K2",
    bds="named:BDs",
    bdmix="named:BDmix",
)

ScoreChoice = Score | str | Mapping[str, Any] | ScoreFunction


def as_score(choice: ScoreChoice) -> Score:
    if isinstance(choice, Score):
        return choice
    if isinstance(choice, str | Mapping):
        return build_named("score", choice, SCORES)
    if isinstance(choice, type) or not callable(choice):
        raise OptionError(f"score must be a name, an object such as BIC(), or a function, not {choice!r}.")
    return FunctionScore(choice)


def choose_score(choice: ScoreChoice | None, data: Data) -> Score:
    default = "bdeu" if data.kind == "categorical" else "bic"
    return as_score(default if choice is None else choice)


def rules_for(data: Data, prior: Prior, changeable: Array, capacity: Array, crew: Crew) -> Rules:
    by_edge = prior.by_edge(data.variables, data.columns)
    by_edge = np.empty((0, 0)) if by_edge is None else by_edge
    return Rules(
        changeable=np.ascontiguousarray(changeable),
        capacity=capacity,
        count_prior=prior.by_count(len(capacity)),
        edge_prior=by_edge,
        family_prior=expose_prior(prior, data.variables, crew) if isinstance(prior, FunctionPrior) else 0,
    )


def score_families(data: Data, parents_of: Mapping[str, Iterable[str]], score: Score, prior: Prior) -> float:
    """The summed score of these families. Constant columns have none."""
    crew, index = Crew(1), {name: i for i, name in enumerate(data.variables)}
    scorer, total = score.prepare(data, crew), 0.0
    nothing = np.zeros((len(index), len(index)), np.bool_)
    families = remember(scorer.make_state(), rules_for(data, prior, nothing, scorer.capacity, crew), slots=1)
    for node, parents in parents_of.items():
        require_known("column", [name for name in (node, *parents) if name not in index], data.columns)
        if node in index and data.groups[index[node]]:
            varying = np.array([index[parent] for parent in parents if parent in index], np.int64)
            if len(varying) > (most := scorer.capacity[index[node]]):
                raise InputError(f"{node!r} has {len(varying)} parents, and its rows can bear {most}.")
            total += families.scores[look_up(families, index[node], varying)]
    crew.raise_if_failed()
    return float(total)


@suggests_options
def local_score(
    data: Any, node: str, parents: str | Iterable[str] = (), *, score: ScoreChoice | None = None
) -> float:
    """The score of one node given its parents, without a structure prior."""
    data, names = as_data(data), set(as_names(parents))
    if str(node) in names:
        raise InputError(f"{node!r} can't be its own parent.")
    return score_families(data, {str(node): names}, choose_score(score, data), as_prior("uniform"))


@suggests_options
def score_graph(
    data: Any, graph: DAG | PDAG, *, score: ScoreChoice | None = None, prior: PriorChoice = "uniform"
) -> float:
    """The score of a DAG, or of the members of a PDAG, plus its log prior. Other columns have no parents."""
    data = as_data(data)
    chosen, weights = choose_score(score, data), as_prior(prior)
    if not isinstance(graph, DAG | PDAG):
        raise InputError(f"score_graph takes a DAG or a PDAG, not a {type(graph).__name__}.")
    dag = graph if isinstance(graph, DAG) else graph.to_dag()
    if dag != graph and not (chosen.equivalent and weights.equivalent):
        raise InputError("This score or prior differs between the members of a class, so it needs a DAG.")
    parents_of = dict.fromkeys(data.variables, ()) | {node: dag.parents(node) for node in dag.nodes}
    return score_families(data, parents_of, chosen, weights)
