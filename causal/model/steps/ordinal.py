"""Whether a column's small whole numbers are amounts or mere codes.

If they are amounts, their ordered scores carry as much of the column's dependence on others as any scores of
its states can. So the linear effect competes with the free one, on the partners that it depends on most.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.data.columns import OrdinalColumn
from causal.kernels.threads import blas_for
from causal.model.readings import Form, Reading

PARTNERS = 3
# The share of the evidence that the order may lose. Ratings are never quite linear, as enough rows show.
TOLERANCE = 0.1


class Orders(NamedTuple):
    ordered: list[int]  # variables
    unrelated: list[int]  # those of them that depend on nothing, and so could as well be codes


def weigh_orders(readings: Sequence[Reading]) -> Orders:
    """Among the categorical variables of three or more states."""
    many = [v for v, r in enumerate(readings) if r.form == Form.INDICATORS and may_be_ordered(r)]
    declared = [v for v in many if isinstance(readings[v].column, OrdinalColumn)]
    if not (candidates := sorted(set(many) - set(declared))):
        return Orders(declared, [])
    blocks = [orthonormal(reading.features) for reading in readings]
    widths = np.array([len(block) for block in blocks])
    first, table = np.cumsum([0, *widths]), np.vstack(blocks)
    rows, cost = table.shape[1], math.log(table.shape[1]) / 2
    ordered, unrelated = declared, []
    for v in candidates:
        line = orthonormal(Reading(readings[v].column, Form.LEVELS).features)
        with blas_for(table.size * widths[v]):
            correlations = np.vstack([line, blocks[v]]) @ table.T
        linear, *states = rows / 2 * np.add.reduceat(correlations**2, first[:-1], axis=1)
        # Either reading may show a dependence, at its own cost.
        evidence = np.maximum(sum(states) - widths[v] * widths * cost, linear - widths * cost)
        evidence[v] = 0
        partners = [u for u in np.argsort(-evidence)[:PARTNERS] if evidence[u] > math.log(len(readings))]
        free = [
            rows / 2 * np.linalg.norm(correlations[1:, first[u] : first[u + 1]], 2) ** 2 for u in partners
        ]
        lost = np.maximum(free - linear[partners] - (widths[v] - 1) * cost, 0).sum()
        if lost <= TOLERANCE * sum(free):
            ordered.append(v)
        if not partners:
            unrelated.append(v)
    return Orders(sorted(ordered), unrelated)


def may_be_ordered(reading: Reading) -> bool:
    return reading.column.numbers is not None and len(reading.features) > 1


def orthonormal(features: Array) -> Array:
    """The same span, with missing cells at the mean."""
    return np.linalg.qr(np.nan_to_num(features).T)[0].T
