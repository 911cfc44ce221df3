"""Textbook networks, random ones, and answers by enumeration."""

import itertools

import numpy as np

import causal

BINARY = (False, True)


def bernoulli(chances, parents=()):
    chances = np.array(chances, float)
    return causal.Table(BINARY, np.stack([1 - chances, chances], axis=-1), parents)


def sprinkler():
    return causal.Network(
        {
            "C": bernoulli(0.5),
            "S": bernoulli([0.5, 0.1], "C"),
            "R": bernoulli([0.2, 0.8], "C"),
            "W": bernoulli([[0, 0.9], [0.9, 0.99]], ["S", "R"]),
        }
    )


def burglary():
    return causal.Network(
        {
            "B": bernoulli(0.001),
            "E": bernoulli(0.002),
            "A": bernoulli([[0.001, 0.29], [0.94, 0.95]], ["B", "E"]),
            "J": bernoulli([0.05, 0.9], "A"),
            "M": bernoulli([0.01, 0.7], "A"),
        }
    )


def random_network(seed, size=7):
    """Tables with and without zeros, noisy-ORs, functions and logistic nodes, in shuffled order."""
    rng, cpds = np.random.default_rng(seed), {}
    for node in rng.permutation(list("abcdefghijkl"[:size])).tolist():
        parents = [name for name in cpds if rng.random() < 0.45][:4]
        kind, states = rng.integers(6), tuple(range(rng.choice([1, 2, 2, 2, 3, 3])))
        shape = [len(cpds[parent].states) for parent in parents]
        if kind < 2:
            failures = {p: rng.choice([0, 0.2, 0.5, 0.9, 1]) for p in parents if len(cpds[p].states) == 2}
            cpds[node] = causal.NoisyOr(failures, rng.choice([0, 0.1, 0.3]))
        elif kind == 2:
            cpds[node] = causal.Deterministic(states, lambda *v, own=states: sum(v) % len(own), parents)
        elif kind == 3 and seed % 3 == 0:
            weights = {p: {s: rng.normal(size=len(states) - 1) for s in cpds[p].states} for p in parents}
            cpds[node] = causal.Logistic(states, weights, rng.normal(size=len(states) - 1))
        else:
            table = rng.dirichlet(np.ones(len(states)), shape)
            table[table < rng.choice([0, 0.2])] = 0
            cpds[node] = causal.Table(states, table / table.sum(axis=-1, keepdims=True), parents)
    return causal.Network(dict(sorted(cpds.items())))


def joint(network, do=()):
    """The whole joint distribution, with an axis for each variable. `do` maps targets to distributions."""
    names = list(network.cpds)
    shape = [len(network.states[name]) for name in names]
    cells = dict(zip(names, np.array(list(itertools.product(*map(range, shape)))).T, strict=True))
    product = np.ones(np.prod(shape))
    for node, cpd in network.cpds.items():
        if node in do:
            product *= np.array(do[node])[cells[node]]
        else:
            product *= np.exp(cpd.log_density(cells[node], [cells[parent] for parent in cpd.parents]))
    return product.reshape(shape)


def restricted(network, table, given):
    """The table with zeros wherever it disagrees with the evidence."""
    table = table.copy()
    for axis, node in enumerate(network.cpds):
        if node in given:
            np.moveaxis(table, axis, 0)[[state != given[node] for state in network.states[node]]] = 0
    return table


def margin(network, table, nodes):
    return np.einsum(table, range(table.ndim), [list(network.cpds).index(node) for node in nodes])


def diagnosis(diseases, findings, most_parents, seed=0):
    rng = np.random.default_rng(seed)
    cpds = {f"d{i}": bernoulli(rng.uniform(0.0005, 0.02)) for i in range(diseases)}
    for i in range(findings):
        parents = rng.choice(diseases, most_parents if i < 10 else rng.integers(1, most_parents + 1), False)
        cpds[f"f{i}"] = causal.NoisyOr({f"d{j}": rng.uniform(0.1, 0.95) for j in parents}, leak=0.001)
    return causal.Network(cpds)


def with_holes(frame, share, seed=0):
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < share)
