"""Other packages' searches, as plug-ins for configs/robustness.yaml.

They take complete tables of numbers, so they get what their users would give them: codes for categories,
each column's mean in its missing cells, and no column that is a linear function of earlier ones.
"""

import warnings

import andrey
import flopsearch
import numpy as np
import pandas as pd

import causal


def as_numbers(cells):
    if isinstance(cells.dtype, pd.CategoricalDtype):
        is_numbered = cells.cat.categories.dtype.kind in "iuf"
        cells = cells.astype(float) if is_numbered else cells.cat.codes.where(cells.notna())
    return cells.fillna(cells.mean()).astype(float)


def numeric_table(data):
    """Standardised, and of full rank."""
    table = data.frame.apply(as_numbers)
    table = table.loc[:, table.nunique() > 1]
    table = (table - table.mean()) / table.std()
    while len(dependent := np.flatnonzero(np.abs(np.linalg.qr(table, "r").diagonal()) < 1e-6)):
        table = table.drop(columns=table.columns[dependent[0]])
    return table


def flop(data, penalty=2.0, restarts=20):
    table = numeric_table(data)
    matrix = flopsearch.flop(table.to_numpy(), penalty, restarts=restarts)
    return causal.from_matrix(matrix, "gadjid", table.columns)


def andrey_boss(data, seed, penalty=2.0):
    with warnings.catch_warnings(action="ignore"):
        found = andrey.boss(numeric_table(data), lambda_value=penalty, seed=seed)
    edges = found.structure.oriented_edges()
    return causal.PDAG([(a, "-->" if kind == "directed" else "---", b) for a, b, kind in edges])
