"""The posterior by listing all DAGs, and the problems to ask about."""

import collections
import functools
import math

import numpy as np
import pandas as pd

import causal
from causal import Data, Knowledge
from causal.scores.priors import as_prior
from tests import brute

REFERENCES = {
    "tictactoe": ({"max_parents": 5}, -9418.289140),
    "discrete20": ({"max_parents": 3}, -6678.065878),
    "gaussian16": ({"score": causal.BGe(standardize=False)}, -3440.074938),
}
KNOWLEDGE = Knowledge(required=[("a", "b")], forbidden=[("c", "d")], tiers=[["c"], ["b"]])


def reference_edges(name):
    return pd.read_csv(brute.REFERENCE / f"{name}.edge_posterior.csv", index_col=0)


def small_table(size, kind, seed=0, experiments=False):
    """So few rows that many DAGs are plausible."""
    dag = brute.all_dags(size)[np.random.default_rng(seed).integers(len(brute.all_dags(size)))]
    regimes = [[], ["b"], ["a", "c"]] if experiments else [[]]
    if kind == "categorical":
        frame = brute.categorical_rows(dag, 36 // len(regimes), seed, regimes)
    else:
        frame = brute.linear_rows(dag, 14, seed, regimes, "shift", weight=0.5)
    if kind == "mixed":
        frame["a"] = frame["a"] > frame["a"].median()
    return Data(frame, targets="target" if experiments else None)


def enumerated(data, score, prior="sparse", knowledge=None, max_parents=99, order_modular=False):
    """The probability of each DAG, the log of the total weight, and the log evidence."""
    names, prior = data.variables, as_prior(prior)
    by_count, by_edge = prior.by_count(len(names)), prior.by_edge(names, names)

    @functools.cache
    def family(node, parents):
        edges = 0 if by_edge is None else sum(by_edge[names.index(node), names.index(p)] for p in parents)
        return causal.local_score(data, node, parents, score=score), by_count[len(parents)] + edges

    terms = {}
    for dag in brute.all_dags(len(names)):
        parents = {node: frozenset(dag.parents(node)) for node in names}
        if max(map(len, parents.values())) <= max_parents and (not knowledge or brute.obeys(dag, knowledge)):
            likelihood, weight = map(sum, zip(*(family(*item) for item in parents.items()), strict=True))
            terms[dag] = likelihood, weight + (math.log(count_orders(parents)) if order_modular else 0)
    likelihoods, weights = np.array(list(terms.values())).T
    total = np.logaddexp.reduce(likelihoods + weights)
    chances = dict(zip(terms, np.exp(likelihoods + weights - total), strict=True))
    return chances, total, total - np.logaddexp.reduce(weights)


def count_orders(parents, placed=frozenset()):
    ready = [node for node in parents if node not in placed and parents[node] <= placed]
    return sum(count_orders(parents, placed | {node}) for node in ready) if ready else 1


def pair_probabilities(chances, pairs_of):
    nodes = list(next(iter(chances)).nodes)
    table = np.zeros((len(nodes), len(nodes)))
    for dag, chance in chances.items():
        for a, b in pairs_of(dag):
            table[nodes.index(a), nodes.index(b)] += chance
    return pd.DataFrame(table, nodes, nodes)


def gap(found, expected):
    return (found - expected).abs().to_numpy().max()


def misfit(dags, chances):
    """Pearson's statistic over its degrees of freedom, with the rare DAGs pooled. About 1 for exact draws."""
    counts = collections.Counter(dags)
    assert counts.keys() <= chances.keys()
    observed, expected = np.array([(counts[dag], chance * len(dags)) for dag, chance in chances.items()]).T
    cell = np.where(expected < 10, 0, np.arange(len(expected)) + 1)
    observed, expected = np.bincount(cell, observed), np.bincount(cell, expected)
    return ((observed - expected) ** 2 / np.maximum(expected, 1)).sum() / max((expected > 0).sum() - 1, 10)
