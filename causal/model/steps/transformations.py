"""Choosing between a column's own numbers, their logarithms and their normal scores.

Normal scores undo any monotone change, but bend a table that is linear with noise that isn't Gaussian. So the
forms compete by likelihood on the pilot graph, with noise of any shape and the Jacobian counted. A family
then gains H(node) - H(residual), in whatever form the node is.
"""

import functools

import numpy as np

from causal.base.arrays import Array
from causal.model.features import Features
from causal.model.pilot import LEAST_ROWS, Pilot, regress, stacked
from causal.model.readings import Form, Reading
from causal.model.steps.noise import entropy, uneven_entropy

MARGIN = 2.0  # of log-likelihood, by which another form must beat normal scores; the entropies are this rough
MOST_ROWS = 10_000  # with more, the verdict would only be clearer
CURVE_TERMS = 3  # of each parent, so that a curved effect is not mistaken for a wrong scale

Choice = dict[int, Reading]


def choose_transformations(pilot: Pilot) -> Features:
    """First for all columns at once, since a lone change can break each of its edges; then one by one."""
    features = pilot.features
    candidates = {v: rivals(features.readings[v]) for v in features.smooth}
    candidates = {v: forms for v, forms in candidates.items() if len(forms) > 1}
    sample, smooth = spread_sample(features), set(features.smooth)

    @functools.cache
    def family_gain(node: int, own: Reading, *parents: Reading) -> float:
        rows = np.logical_and.reduce([sample, features.own_rows(node), *(p.observed for p in parents)])
        if not parents or np.count_nonzero(rows) < LEAST_ROWS:
            return 0.0
        outcome = own.features[0, rows]
        lines = stacked([parent.features for parent in parents], rows)
        curves = stacked([parent.curves[:CURVE_TERMS] for parent in parents if parent.is_smooth], rows)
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
    return features.with_readings(max(best, changes, key=lambda choice: merit(choice, list(candidates))))


def rivals(reading: Reading) -> dict[Form, Reading]:
    if reading.form != Form.SCORES:
        return {reading.form: reading}
    others = [Form.LOGARITHM, Form.NUMBERS] if reading.numbers.min() > 0 else [Form.NUMBERS]
    return {Form.SCORES: reading} | {form: Reading(reading.column, form) for form in others}


def spread_sample(features: Features) -> Array:
    """Flags at most MOST_ROWS rows, whatever their order."""
    step = -(-features.data.rows // MOST_ROWS)
    sample = np.zeros(features.data.rows, np.bool_)
    sample[np.argsort(features.filled.sum(axis=0))[::step]] = True
    return sample
