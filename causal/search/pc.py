"""The PC algorithm (Spirtes, Glymour and Scheines 2000), in its stable form."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from causal.checks import (
    OptionError,
    listing,
    require_count,
    require_memory,
    require_number,
    suggests_options,
)
from causal.data.table import Data, as_data
from causal.graph.graphs import named_edges
from causal.graph.meek import apply_meek_rules
from causal.graph.working import arrows_and_lines, working_graph
from causal.independence.catalogue import TestChoice, choose_test
from causal.independence.oracle import DSeparation, Oracle
from causal.kernels.jit import Array
from causal.kernels.threads import Crew
from causal.search.orientation import colliders, experiment_arrows, grant
from causal.search.problem import KnowledgeChoice, Problem
from causal.search.result import Result
from causal.search.skeleton import Neighbours, Tester, stable_skeleton


@suggests_options
def pc(
    data: Any,
    *,
    alpha: float = 0.01,
    test: TestChoice | None = None,
    max_depth: int | None = None,
    knowledge: KnowledgeChoice = None,
    n_jobs: int | None = None,
) -> Result:
    """Learn an equivalence class by conditional independence tests, assuming no hidden common cause.

    Args:
        data: A `Data`, a DataFrame, an array or an `Oracle`. Experiments in it direct edges too.
        alpha: The level of each test. A smaller one gives fewer edges.
        test: By default "fisher_z" for continuous columns and "matched_chi2" for categorical ones.
        max_depth: The largest conditioning set. Without it, a node with k neighbours costs 2^k tests.
        knowledge: It overrules the tests; where they clash, the notes say so.
        n_jobs: The number of threads, by default one per core. The result doesn't depend on it.
    """
    require_number("alpha", alpha, 0, 1, strict=True)
    if max_depth is not None:
        require_count("max_depth", max_depth)
    if isinstance(data, Oracle) and test is not None:
        raise OptionError("An oracle answers by d-separation, so it takes no test.")
    data = data if isinstance(data, Oracle) else as_data(data)
    chosen = DSeparation() if isinstance(data, Oracle) else choose_test(test, data)
    size = len(data.variables)
    require_memory(40 * size**2, f"Testing all pairs of {size:,} columns", "Use fewer columns.")
    problem, crew = Problem(data, knowledge), Crew(n_jobs if chosen.threads else 1)
    most_given = min(chosen.most_given(data), size if max_depth is None else max_depth)
    tester = Tester(chosen.prepare(data, crew), data.targeted, alpha, most_given, crew)

    edges, log_p = stable_skeleton(tester, *(mask | mask.T for mask in (problem.allowed, problem.required)))
    graph, neighbours = working_graph(size, lines=edges), Neighbours.of(edges, log_p, tester.size)
    both_ways = np.concatenate([edges, edges[:, ::-1]])
    known = both_ways[~problem.allowed[both_ways[:, 1], both_ways[:, 0]]]
    known = known[np.argsort(~problem.required[known[:, 0], known[:, 1]], kind="stable")]
    shown = experiment_arrows(tester, neighbours, data.set_outright, comparable(data))
    claims = np.concatenate([known[:, [0, 1, 0]], shown, colliders(tester, graph, neighbours)])
    granted, arrows = np.empty(len(claims), np.bool_), np.empty_like(edges)
    count = grant(graph, claims, len(known), granted, arrows)
    disputed = apply_meek_rules(graph, arrows[:count])

    learned = problem.pdag(*arrows_and_lines(graph))
    doubted = named_edges(problem.names, (), edges[log_p > tester.log_alpha])
    findings: dict[str, Sequence[object]] = {
        "The tests separate these pairs, but the knowledge requires an edge": doubted,
        "Overruled by knowledge or by stronger evidence": describe(claims[~granted], problem.names),
        "Meek's rules direct these edges both ways, and the stronger evidence won": named_edges(
            problem.names, disputed
        ),
    }
    notes = [*problem.notes, *(f"{what}: {listing(items)}." for what, items in findings.items() if items)]
    if tester.was_capped and most_given != max_depth:
        notes.append(f"There are too few rows to condition on more than {tester.most_given} columns.")
    if not learned.is_extendable:
        notes.append("The tests fit no DAG, so the graph is no equivalence class; see to_dag(repair=True).")
    options = {"method": "pc", "alpha": alpha, "test": chosen, "max_depth": max_depth}
    return Result(learned, options=options, notes=tuple(notes), evaluations=tester.tests)


def comparable(data: Data | Oracle) -> Array:
    """Whether a variable keeps its mechanism in a condition, and that says something of its edges.

    It takes a second such condition to compare with, unless the targets were set outright.
    """
    untouched = ~data.targeted
    return untouched & ((untouched.sum(axis=1) > 1)[:, None] | data.set_outright.any(axis=0))


def describe(claims: Array, names: Sequence[str]) -> list[str]:
    texts = (
        f"{names[a]} --> {names[b]}" + (f" <-- {names[c]}" if c != a else "") for a, b, c in claims.tolist()
    )
    return list(dict.fromkeys(texts))
