"""Slow, plain answers to check the product against, and small inputs to ask about."""

import functools
import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from causal import DAG, PDAG, Knowledge

REFERENCE = Path(__file__).parent / "reference"


def reference(name):
    path = REFERENCE / name
    if name.endswith(".jsonl"):
        return [json.loads(line) for line in path.read_text().splitlines()]
    return json.loads(path.read_text()) if name.endswith(".json") else pd.read_csv(path)


def subsets(items):
    items = list(items)
    return [s for size in range(len(items) + 1) for s in itertools.combinations(items, size)]


@functools.cache
def all_dags(size):
    nodes = "abcde"[:size]
    forward = (itertools.combinations(order, 2) for order in itertools.permutations(nodes))
    arrow_sets = {frozenset(arrows) for pairs in forward for arrows in subsets(pairs)}
    return [DAG(arrows, list(nodes)) for arrows in sorted(map(sorted, arrow_sets))]


def arrows(graph):
    return {(a, b) for a, mark, b in graph.edges if mark == "-->"}


def skeleton(graph):
    return {frozenset((a, b)) for a, _, b in graph.edges}


def extensions(graph):
    """Every DAG with the graph's skeleton, arrows and v-structures."""
    found = set()
    for order in itertools.permutations(graph.nodes):
        directed = frozenset(tuple(sorted(pair, key=order.index)) for pair in skeleton(graph))
        if arrows(graph) <= directed:
            found.add(directed)
    dags = (DAG(directed, graph.nodes) for directed in found)
    return {dag for dag in dags if dag.v_structures() == graph.v_structures()}


def union(dags):
    """The graph with an arrow where all the DAGs agree, and a line elsewhere."""
    first, *_ = dags
    agreed = set.intersection(*map(arrows, dags))
    return PDAG([(a, "-->" if (a, b) in agreed else "---", b) for a, b in arrows(first)], first.nodes)


def obeys(dag, knowledge):
    tier = {node: i for i, group in enumerate(knowledge.tiers) for node in group}
    backward = any(tier[a] > tier[b] for a, b in arrows(dag) if a in tier and b in tier)
    return set(knowledge.required) <= arrows(dag) and not (set(knowledge.forbidden) & arrows(dag) or backward)


def some_dag(size, density, rng):
    nodes = [f"v{i}" for i in rng.permutation(size)]
    return DAG([pair for pair in itertools.combinations(nodes, 2) if rng.random() < density], sorted(nodes))


@st.composite
def dags(draw, least=2, most=6):
    order = draw(st.permutations("abcdefghijkl"[: draw(st.integers(least, most))]))
    return DAG([pair for pair in itertools.combinations(order, 2) if draw(st.booleans())], sorted(order))


def target_families(dag):
    return st.lists(st.lists(st.sampled_from(dag.nodes), min_size=1, max_size=2), max_size=2)


def true_knowledge(dag, nodes, rng):
    """Some of what is so among these nodes of the DAG."""
    order, pairs = [v for v in dag.topological_order() if v in nodes], list(itertools.permutations(nodes, 2))
    cut = rng.integers(3)
    return Knowledge(
        required=[pair for pair in pairs if pair in arrows(dag) and rng.random() < 0.2],
        forbidden=[pair for pair in pairs if pair not in arrows(dag) and rng.random() < 0.4],
        tiers=[order[:cut], order[cut + 1 : cut + 3]],
    )


def linear_rows(dag, rows, seed=0, regimes=((),), kind="perfect", weight=None):
    """Linear Gaussian rows for each regime. With several regimes, the column `target` names them."""
    rng = np.random.default_rng(seed)
    weights = {pair: weight or rng.uniform(0.4, 1) * rng.choice([-1, 1]) for pair in sorted(arrows(dag))}
    blocks = []
    for targets in regimes:
        values = {}
        for node in dag.topological_order():
            own = rng.normal(size=rows) + sum(weights[p, node] * values[p] for p in sorted(dag.parents(node)))
            if node in targets:
                changed = {"perfect": rng.normal(size=rows), "shift": own + 2, "clamp": np.full(rows, 0.5)}
                own = changed[kind]
            values[node] = own
        block = pd.DataFrame(values)[list(dag.nodes)]
        blocks.append(block.assign(target="+".join(targets)) if len(regimes) > 1 else block)
    return pd.concat(blocks, ignore_index=True)


def categorical_rows(dag, rows, seed=0, regimes=((),), most_states=3):
    """Rows from random probability tables; a target is drawn uniformly."""
    rng = np.random.default_rng(seed)
    states = {node: rng.integers(2, most_states + 1) for node in dag.nodes}
    parents = {node: sorted(dag.parents(node)) for node in dag.nodes}
    tables = {v: rng.dirichlet([0.5] * states[v], [states[p] for p in parents[v]]) for v in dag.nodes}
    blocks = []
    for targets in regimes:
        values = {}
        for node in dag.topological_order():
            chances = tables[node][tuple(values[p] for p in parents[node])].cumsum(-1)
            drawn = (rng.random((rows, 1)) > chances[..., :-1]).sum(-1)
            values[node] = rng.integers(states[node], size=rows) if node in targets else drawn
        block = pd.DataFrame(values)[list(dag.nodes)]
        blocks.append(block.assign(target="+".join(targets)) if len(regimes) > 1 else block)
    return pd.concat(blocks, ignore_index=True)


def chain(rows=1000, seed=0):
    return linear_rows(DAG(["a --> b", "b --> c"]), rows, seed, weight=1)
