"""The Markov check: do the data have the independences that a graph implies?"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from causal.base.arrays import Array
from causal.base.checks import require_known, require_number, suggests_options
from causal.base.errors import listing
from causal.base.memory import require_memory
from causal.data.table import Data, as_data
from causal.evaluate.learners import graph_of
from causal.graph.edges import ARROW, BIDIRECTED, LINE
from causal.graph.graphs import DAG, PDAG, Graph
from causal.graph.pag import PAG
from causal.graph.paths import reachable
from causal.independence.catalogue import TestChoice, choose_test, run_test
from causal.kernels.threads import Crew

# Of ascending p-values. statsmodels collects garbage on each call, which takes longer than all the tests.
CORRECTIONS: dict[str, Callable[[Array], Array]] = {
    "holm": lambda p: np.maximum.accumulate(p * np.arange(len(p), 0, -1)).clip(max=1),
    "fdr": lambda p: np.minimum.accumulate((p * len(p) / np.arange(1, len(p) + 1))[::-1])[::-1],
}
MOST_SHOWN = 10


@dataclass(frozen=True, eq=False)
class MarkovCheck:
    """
    Attributes:
        tests: A row per independence of `x` and `y` `given` others, the worst first, with its `p_value`
            and that value `adjusted` for the number of tests.
    """

    tests: pd.DataFrame = field(repr=False)
    alpha: float
    notes: tuple[str, ...] = ()

    @property
    def violations(self) -> pd.DataFrame:
        """The tests that reject after the correction."""
        return self.tests[self.tests["adjusted"] < self.alpha]

    @property
    def passed(self) -> bool:
        return self.violations.empty

    @property
    def rejected(self) -> float:
        """The share of tests that reject before the correction. For a true graph it is about alpha."""
        return float((self.tests["p_value"] < self.alpha).mean())

    def __str__(self) -> str:
        worst = (
            f"  {x} and {y} given {listing(given) or 'nothing'}: adjusted p = {adjusted:.2g}"
            for x, y, given, _, adjusted in self.violations[:MOST_SHOWN].to_numpy()
        )
        verdict = f"{len(self.violations):,} of {len(self.tests):,} independences fail at level {self.alpha}."
        return "\n".join([verdict, *worst, *(f"# {note}" for note in self.notes)])


@suggests_options
def markov_check(
    data: Any, graph: Any, *, alpha: float = 0.05, test: TestChoice | None = None, correction: str = "holm"
) -> MarkovCheck:
    """Test one implied independence for each pair of variables that the graph doesn't join.

    Args:
        graph: A DAG, a PDAG or a PAG. Nodes that are not columns are hidden, and other columns are isolated.
        test: By default, that of `pc` for this table.
        correction: "holm" bounds the chance of any false violation by alpha, and "fdr" their expected share.
    """
    require_number("alpha", alpha, 0, 1, strict=True)
    require_known("correction", [correction], CORRECTIONS)
    data, graph, crew = as_data(data), graph_of(graph), Crew(1)
    require_memory(200 * len(data.variables) ** 2, "A table of all pairs", "Use fewer columns.")
    chosen, notes = choose_test(test, data), list(data.notes)
    index = {name: i for i, name in enumerate(data.variables)}
    if isinstance(graph, PDAG):
        if not graph.is_extendable:
            notes.append("No DAG fits the graph, so its repair was checked.")
        graph = graph.to_dag(repair=True)
    if hidden := [node for node in graph.nodes if node not in data.columns]:
        notes.append(f"These nodes are not columns, so they count as hidden: {listing(hidden)}.")
    implied, most = list(independences(ancestral(graph, data))), chosen.most_given(data)
    bearable = [(x, y, given) for x, y, given in implied if len(given) <= most]
    state = chosen.prepare(data, crew)(max((len(given) for *_, given in bearable), default=0) + 2)
    scratch, rows = np.empty(len(data.sizes), np.int64), []
    for x, y, given in bearable:
        others = np.array([index[node] for node in given], np.int64)
        log_p = run_test(state, data.targeted, index[x], index[y], others, scratch)
        crew.raise_if_failed()
        if state.last[1] != 0:  # with no degrees of freedom, the rows could have shown nothing
            rows.append((log_p, x, y, given))
    if len(rows) < len(implied):
        notes.append(f"The rows are too few to test {len(implied) - len(rows):,} more.")
    if not implied:
        notes.append("The graph implies no independence, so it can't fail.")
    tests = pd.DataFrame(
        [(*row, math.exp(log_p)) for log_p, *row in sorted(rows)], columns=["x", "y", "given", "p_value"]
    )
    adjusted = CORRECTIONS[correction](tests["p_value"].to_numpy(np.float64))
    return MarkovCheck(tests.assign(adjusted=adjusted), alpha, tuple(notes))


def ancestral(graph: Graph, data: Data) -> Graph:
    """A DAG or a MAG on the table's variables, with the graph's independences among them."""
    hidden = set(graph.nodes).difference(data.variables)
    dag, latent, selected = graph._canonical if isinstance(graph, PAG) else (graph, [], [])
    dag = DAG(dag.edges, dict.fromkeys([*dag.nodes, *data.variables]))
    return dag.mag([*hidden, *latent], selected) if hidden or latent or selected else dag


def independences(graph: Graph) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    """Each node against each earlier one, given its parents.

    With hidden causes, those give way to its Markov blanket among the pair's ancestors (Richardson 2003).
    """
    links = {mark: {node: set[str]() for node in graph.nodes} for mark in (ARROW, BIDIRECTED, LINE)}
    for a, mark, b in graph.edges:
        links[mark][b].add(a)
        links[mark][a].update([b] if mark != ARROW else ())
    siblings, arrows = links[BIDIRECTED], nx.DiGraph(links[ARROW]).reverse()
    parents = {node: links[ARROW][node] | links[LINE][node] for node in graph.nodes}
    above = {node: reachable(parents, [node]) for node in graph.nodes} if any(siblings.values()) else {}
    earlier: list[str] = []
    for y in nx.lexicographical_topological_sort(arrows):
        given = tuple(sorted(parents[y]))
        for x in (x for x in earlier if x not in parents[y] and x not in siblings[y]):
            if siblings[y]:
                inside = above[x] | above[y] | {y}
                district = reachable({node: siblings[node] & inside for node in inside}, [y]) | {y}
                given = tuple(sorted(district.union(*map(parents.__getitem__, district)) - {x, y}))
            yield x, y, given
        earlier.append(y)
