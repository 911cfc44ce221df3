"""How well a graph predicts rows that its search never saw."""

from typing import Any

import pandas as pd

from causal.base.checks import require_known, suggests_options
from causal.base.errors import InputError
from causal.data.table import as_data
from causal.evaluate.learners import graph_of
from causal.graph.graphs import DAG, PDAG
from causal.graph.projection import project
from causal.network.fitting.fit import blank, fit


@suggests_options
def held_out_likelihood(graph: Any, train: Any, test: Any) -> float:
    """The mean log-likelihood of a test row, with parameters fitted to the training rows. Higher is better.

    A weak prior keeps unseen combinations possible, and a cell that an experiment targeted adds nothing.

    Args:
        graph: A DAG or a PDAG, learned from the training rows alone. Other columns are isolated.
        train: As from `split_rows`. Likewise `test`.
    """
    graph, train, test = graph_of(graph), as_data(train), as_data(test)
    if not isinstance(graph, DAG | PDAG):
        raise InputError("A likelihood needs a DAG or a PDAG, since a PAG doesn't say what is hidden.")
    require_known("column", graph.nodes, train.columns, InputError)
    require_known("column of the test rows", train.variables, test.columns, InputError)
    member = graph.to_dag(repair=True) if isinstance(graph, PDAG) else graph
    dag = project(DAG(member.edges, train.columns), train.variables)
    kinds = {name: "category" if train.types[name] == "categorical" else float for name in train.variables}
    both = pd.concat([train.frame, test.frame])[list(kinds)]  # a state may be new in the test rows
    linear = dict.fromkeys(train.variables_of_type("continuous"), "gaussian")
    method = "map" if linear and not train.is_complete else "bayes"
    network = fit(blank(dag, both.astype(kinds), linear, {}), train, method=method, progress=False)
    return network.log_likelihood(test) / test.rows
