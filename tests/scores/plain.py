"""Each score written straight from its formula, as a user might."""

import collections
import math

import numpy as np
import pandas as pd

import causal


def gaussian_bic(total_rows, penalty=1):
    @causal.score_equivalent
    def bic(data, node, parents):
        design = np.column_stack([np.ones(len(data)), *(data[parent] for parent in parents)])
        y = data[node].to_numpy()
        variance = np.mean((y - design @ np.linalg.lstsq(design, y)[0]) ** 2)
        fit = -len(y) / 2 * (math.log(2 * math.pi * variance) + 1)
        return fit - penalty * math.log(total_rows) / 2 * (len(parents) + 2)

    return bic


def bge(data, node, parents):
    """A ratio of two normal-Wishart marginal likelihoods."""

    def marginal(names):
        n, d = len(data), len(names)
        centred = (data[names] - data[names].mean()).to_numpy()
        dof, log_det = d + 2, np.linalg.slogdet(np.eye(d) / 2 + centred.T @ centred)[1]
        gammas = sum(math.lgamma((dof + n - j) / 2) - math.lgamma((dof - j) / 2) for j in range(d))
        return (
            gammas
            - d / 2 * (n * math.log(math.pi) + math.log(n + 1) + dof * math.log(2))
            - (dof + n) / 2 * log_det
        )

    return marginal([*parents, node]) - (marginal(list(parents)) if parents else 0)


def mixed_bic(table):
    """A ratio of two Gaussian likelihoods, on indicator columns with their jitter."""
    blocks = {
        v: pd.get_dummies(table[v], drop_first=True) if table[v].dtype.kind == "i" else table[[v]]
        for v in table
    }

    def bic(data, node, parents):
        def fit(names):
            if not names:
                return 0
            columns = np.hstack([blocks[name].to_numpy(float) for name in names])
            jitter = np.concatenate([[table[v].dtype.kind == "i"] * blocks[v].shape[1] for v in names])
            ridge = np.diag(jitter * 1e-3 * columns.var(axis=0, ddof=1) * len(table) / len(data))
            n, d = len(data), columns.shape[1]
            log_det = np.linalg.slogdet(np.cov(columns[data.index].T, ddof=0).reshape(d, d) + ridge)[1]
            return (
                -n / 2 * (d * math.log(2 * math.pi) + d + log_det)
                - math.log(len(table)) / 2 * d * (d + 3) / 2
            )

        return fit([*parents, node]) - fit(parents)

    return bic


def categorical(table, name, ess=1):
    states = table.nunique()

    def score(data, node, parents):
        cells = collections.Counter(data[[*parents, node]].itertuples(index=False, name=None))
        margins = collections.Counter()
        for cell, count in cells.items():
            margins[cell[:-1]] += count
        r, q = states[node], math.prod(int(states[parent]) for parent in parents)

        def evidence(priors):
            weight = sum(priors.values())
            rising = sum(
                math.lgamma(priors[c[-1]] + n) - math.lgamma(priors[c[-1]]) for c, n in cells.items()
            )
            return rising - sum(math.lgamma(weight + n) - math.lgamma(weight) for n in margins.values())

        if name == "bic":
            fit = sum(n * math.log(n / margins[cell[:-1]]) for cell, n in cells.items())
            return fit - math.log(len(table)) / 2 * q * (r - 1)
        if name == "bdmix":
            centre = 0.9 * table[node].value_counts(normalize=True) + 0.1 / r
            mixture = np.logaddexp.reduce([evidence(dict(centre * 3**i / 8)) for i in range(8)]) - math.log(8)
            at_marginal = np.log(data[node].map(table[node].value_counts(normalize=True)).astype(float)).sum()
            return mixture if parents else max(mixture, at_marginal)
        prior = {"k2": 1, "bdeu": ess / q / r, "bds": ess / len(margins) / r}[name]
        return evidence(dict.fromkeys(table[node].unique(), prior))

    return score
