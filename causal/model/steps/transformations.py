"""Choosing between a column's own numbers, their logarithms and their normal scores.

Normal scores undo any monotone change, but bend a table that is linear with noise that isn't Gaussian. So the
forms compete by likelihood on the pilot graph, with noise of any shape and the Jacobian counted. A family
then gains H(node) - H(residual), in whatever form the node is.
"""

import functools

import numpy as np

from causal.base.arrays import Array
from causal.model.features import Features, product
from causal.model.pilot import LEAST_ROWS, Pilot, regress, stacked
from causal.model.readings import Form, Reading
from causal.model.steps.noise import entropy, uneven_entropy

MARGIN = 2.0  # of log-likelihood, by which another form must beat normal scores; the entropies are this rough
MOST_ROWS = 10_000  # with more, the verdict would only be clearer
CURVE_TERMS = 3  # of each parent, so that a curved effect is not mistaken for a wrong scale

Choice = dict[int, Reading]


def choose_transformations(pilot: Pilot, variables: list[int]) -> dict[int, Reading]:
    """Those of these variables that another form suits better.

    First all change at once, since a lone change can break each of its edges; then one by one.
    """
    features = pilot.features
    candidates = {v: rivals(features.readings[v]) for v in variables}
    sample, smooth = spread_sample(features), set(features.smooth)

    @functools.cache
    def family_gain(node: int, own: Reading, *parents: Reading) -> float:
        rows = np.logical_and.reduce([sample, features.own_rows(node), *(p.observed for p in parents)])
        if not parents or np.count_nonzero(rows) < LEAST_ROWS:
            return 0.0
        outcome = own.features[0, rows]
        lines = stacked([parent.features for parent in parents], rows)
        by_variable = dict(zip(pilot.parents[node], parents, strict=True))
        widths = {v: CURVE_TERMS for v, parent in by_variable.items() if parent.is_smooth}
        widths |= {t.parents[0]: max(t.width, CURVE_TERMS) for t in pilot.terms[node] if len(t.parents) == 1}
        products = [
            product(*map(by_variable.__getitem__, t.parents))
            for t in pilot.terms[node]
            if len(t.parents) == 2
        ]
        curves = stacked([*(by_variable[v].curves[:width] for v, width in widths.items()), *products], rows)
        cost = features.parameter_cost
        straight = regress(outcome, lines)[1]
        curved = regress(outcome, np.vstack([lines, curves]))[1]
        uneven = uneven_entropy(straight, outcome - straight, cost)
        least = min(entropy(straight), entropy(curved) + len(curves) * cost, uneven)
        return entropy(outcome) - least

    def merit(choice: Choice, changed: list[int]) -> float:
        """Of the families that these variables are in."""
        nodes = smooth.intersection([*changed, *(child for v in changed for child in pilot.children[v])])
        families = (
            [choice.get(v, features.readings[v]) for v in (n, *pilot.parents[n])] for n in sorted(nodes)
        )
        gain = sum(family_gain(node, *family) for node, family in zip(sorted(nodes), families, strict=True))
        return gain - MARGIN * sum(choice[v].form != Form.SCORES for v in changed)

    uniform = (
        {v: forms.get(form, forms[Form.SCORES]) for v, forms in candidates.items()}
        for form in (Form.SCORES, Form.LOGARITHM, Form.NUMBERS)
    )
    best = max(uniform, key=lambda choice: merit(choice, list(candidates)))
    changes = {
        v: max(forms.values(), key=lambda reading, v=v: merit(best | {v: reading}, [v]))  # type: ignore[misc]
        for v, forms in candidates.items()
    }
    best = max(best, changes, key=lambda choice: merit(choice, list(candidates)))
    return {v: reading for v, reading in best.items() if reading.form != features.readings[v].form}


def rivals(reading: Reading) -> dict[Form, Reading]:
    forms = (
        [Form.SCORES, Form.LOGARITHM, Form.NUMBERS]
        if reading.numbers.min() > 0
        else [Form.SCORES, Form.NUMBERS]
    )
    return {form: reading if form == reading.form else Reading(reading.column, form) for form in forms}


def spread_sample(features: Features) -> Array:
    """Flags at most MOST_ROWS rows, whatever their order."""
    step = -(-features.data.rows // MOST_ROWS)
    sample = np.zeros(features.data.rows, np.bool_)
    sample[np.argsort(features.filled.sum(axis=0))[::step]] = True
    return sample
