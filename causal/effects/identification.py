"""From a graph to the estimates of one effect: what to adjust for, and which conditions' rows bear on it."""

import itertools
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.base.errors import InputError
from causal.data.conditions import is_set_outright
from causal.data.table import Data
from causal.effects.adjustment import Adjustment, NotIdentified, front_door_set
from causal.effects.estimators import EffectEstimate, NoEvidence, adjusted, through_front_door
from causal.effects.query import Query
from causal.effects.structure import Structure
from causal.graph.edges import LINE
from causal.graph.graphs import DAG, PDAG
from causal.graph.pag import PAG
from causal.graph.paths import bayes_ball

MOST_CASES = 4096  # of the ways to direct the cause's undirected edges
MOST_ALTERNATIVES = 20  # minimal sets to try, if the optimal one has empty strata


class Identified(NamedTuple):
    estimate: EffectEstimate
    method: str  # "no path", "adjustment", "front door" or "experiment"
    given: tuple[str, ...] = ()


def rows_where(data: Data, keep: Callable[[set[str]], bool]) -> Array:
    """The rows of the conditions whose targets pass."""
    passes = np.array([not targets or keep(set(targets)) for targets in data.conditions.targets])
    return passes[data.conditions.of_row]


def answers(
    query: Query, structure: Structure, given: Collection[str] | None, rng: np.random.Generator
) -> list[Identified]:
    """One answer if the effect is identified. In a PDAG that leaves it open, one for each distinct case."""
    hidden = set(structure.graph.nodes).difference(query.data.variables)
    question = Adjustment(structure, query.cause, query.outcome, hidden)
    if given is not None:
        if not (verdict := question.check(given)):
            raise InputError(f"That is no valid adjustment set. {verdict.reason}")
        return [by_adjustment(query, question, given)]
    try:
        return [identified(query, question, rng)]
    except NotIdentified:
        if answer := by_experiment(query):
            return [answer]
        if not question.unsure or not isinstance(structure.graph, PDAG):
            raise
    distinct = {}
    for case in listed_cases(question):
        answer = identified(query, case, rng)
        distinct[answer.method, answer.given] = answer
    return sorted(distinct.values(), key=lambda answer: answer.estimate.value)


def listed_cases(question: Adjustment) -> list[Adjustment]:
    if not has_too_many_cases(question):
        cases = list(itertools.islice(amenable_cases(question), MOST_CASES + 1))
        if len(cases) <= MOST_CASES:
            return cases
    raise NotIdentified(
        f"The undirected edges at {question.causes[0]!r} leave over {MOST_CASES:,} possible effects, too "
        "many to list.",
        question.unsure,
    )


def has_too_many_cases(question: Adjustment) -> bool:
    """A quick test: of an undirected clique that starts causal paths, any subset may be the parents."""
    marks, clique = question.structure.marks, list(question.causes)
    for _, node, *_ in question.paths:
        if all(marks[node].get(other) == LINE for other in clique):
            clique.append(node)
    return 2 ** (len(clique) - 2) >= MOST_CASES


def amenable_cases(question: Adjustment) -> Iterator[Adjustment]:
    """IDA, directing only the edges that matter, shortest path first (Guo and Perković 2021)."""
    stack = [question]
    while stack:
        if not (case := stack.pop()).unsure:
            yield case
            continue
        for a, b in itertools.permutations(case.unsure[:2]):
            stack.append(Adjustment(case.structure.directed(a, b), case.causes, case.outcomes, case.hidden))


def identified(query: Query, question: Adjustment, rng: np.random.Generator) -> Identified:
    if not question.paths:
        return Identified(EffectEstimate(0.0), "no path")
    try:
        optimal = question.optimal()
    except NotIdentified as failure:
        if not isinstance(dag := question.structure.graph, DAG):
            raise
        try:
            mediators = tuple(sorted(front_door_set(dag, query.cause, query.outcome, hidden=question.hidden)))
        except NotIdentified:
            raise failure from None
        upstream = {query.outcome, *dag.ancestors(query.outcome)}
        rows = rows_where(query.data, upstream.isdisjoint)
        return Identified(through_front_door(query, mediators, rows, rng), "front door", mediators)
    # A large set can cut the rows into strata that lack an arm. A smaller one is valid too.
    found, error = list[Identified](), None
    for given in itertools.chain([optimal], itertools.islice(question.minimal(), MOST_ALTERNATIVES)):
        try:
            found.append(by_adjustment(query, question, given))
        except NoEvidence as lacking:
            error = error or lacking
        if found and not found[-1].estimate.guessed:
            break
    if error and not found:
        raise error
    return min(found, key=lambda answer: answer.estimate.guessed)


def by_adjustment(query: Query, question: Adjustment, given: Collection[str]) -> Identified:
    """A condition serves the fit if it leaves the outcome alone given the cause and the set, and counts
    as the population if it leaves the set alone."""
    structure, seen = question.structure, {query.cause, *given}

    def is_invariant(targets: set[str]) -> bool:
        others = targets - {query.cause}
        if structure.possible_descendants(others).isdisjoint([query.outcome, *given]):
            return query.cause not in targets or structure.routes(query.cause).keys().isdisjoint(given)
        on_path = (query.outcome in structure.routes(node) for node in others & question.forbidden)
        if isinstance(structure.graph, PAG) or any(on_path):
            return False
        if question.causal_parents <= seen:
            return True
        if structure.cuts_an_undirected_edge(targets):  # one member's separations may then not be the others'
            return False
        # The condition is one more parent of its targets, with a name that no node has.
        dag, context = structure.dag, "_" + max(structure.dag.nodes, key=len)
        parents = {**dag.parents_by_node, context: ()}
        parents |= {node: [*parents[node], context] for node in targets}
        children = {**dag.children_by_node, context: targets}
        return not bayes_ball(parents, children, [context], [query.outcome], seen)

    fitted = rows_where(query.data, is_invariant)
    population = rows_where(
        query.data, lambda targets: structure.possible_descendants(targets).isdisjoint(given)
    )
    if not population.any():
        if query.is_probability or query.arms:
            raise NoEvidence(f"Every condition changes what the effect of {query} must be averaged over.")
        population = fitted  # a slope is the same in any population
    return Identified(adjusted(query, sorted(given), fitted, population), "adjustment", tuple(sorted(given)))


def by_experiment(query: Query) -> Identified | None:
    """Rows in which the cause alone was set outright need no graph."""
    data = query.data
    rows = np.zeros(data.rows, np.bool_)
    for targets, own in zip(data.conditions.targets, data.conditions.row_lists(), strict=True):
        if targets == (query.cause,):
            rows[own] = is_set_outright(data.intervention, query.x.at(own).observed)
    if not rows.any():
        return None
    try:
        return Identified(adjusted(query, (), rows, rows), "experiment")
    except NoEvidence:
        return None
