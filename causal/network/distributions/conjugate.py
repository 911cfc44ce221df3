"""The nodes of conjugate hierarchical models: Gaussians with linear means, and their Gamma precisions."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from causal.base.checks import as_names, require_number
from causal.base.errors import InputError
from causal.network.distributions.cpds import CPD, Values, log, log_normal

FAMILY = (
    "is outside the conjugate family: Gaussian nodes whose means are linear in other Gaussian nodes, and "
    "whose precisions are numbers or Gamma nodes with fixed parameters."
)


class Gamma(CPD):
    """A precision, with mean shape / rate."""

    parents, parameter_count, has_zeros = (), 0, True

    def __init__(self, shape: float, rate: float) -> None:
        if isinstance(shape, str) or isinstance(rate, str):
            raise InputError(f"A Gamma node with a parent {FAMILY}")
        require_number("shape", shape, strict=True)
        require_number("rate", rate, strict=True)
        self.shape, self.rate = float(shape), float(rate)

    def _numbers(self) -> dict[str, Any]:
        return {"shape": self.shape, "rate": self.rate}

    def draw(self, parents: Sequence[Values], rows: int, rng: np.random.Generator) -> Values:
        return np.maximum(rng.gamma(self.shape, 1 / self.rate, rows), 1e-300)

    def log_density(self, values: Values, parents: Sequence[Values]) -> Values:
        logs = (self.shape - 1) * log(np.where(values > 0, values, 1)) - self.rate * values
        return np.where(
            values > 0, logs + self.shape * math.log(self.rate) - math.lgamma(self.shape), -np.inf
        )


class Normal(CPD):
    """A Gaussian node whose precision may be a node too.

    Args:
        mean: A number, a node, or a mapping from nodes to their weights. In a template, a weight may name a
            covariate: a plate whose labels are numbers, or a column of a plate's table.
        precision: One over the variance: a number, or a `Gamma` node, which is then the last parent.
        intercept: It is added to the mean.
    """

    parameter_count = 0

    def __init__(
        self,
        mean: float | str | Mapping[str, float | str] = 0,
        precision: float | str = 1,
        intercept: float = 0,
    ) -> None:
        terms: Any = {mean: 1} if isinstance(mean, str) else mean if isinstance(mean, Mapping) else {}
        constant: Any = 0 if isinstance(mean, str | Mapping) else mean
        for number in (
            constant,
            intercept,
            *(weight for weight in terms.values() if not isinstance(weight, str)),
        ):
            require_number("Each number in the mean", number, -math.inf)
        if not isinstance(precision, str):
            require_number("precision", precision, strict=True)
        self.weights, self.intercept = list(terms.values()), float(constant + intercept)
        self.precision = None if isinstance(precision, str) else float(precision)
        self.parents = as_names([*terms, precision] if self.precision is None else terms)

    def _numbers(self) -> dict[str, Any]:
        return {"weights": self.weights, "intercept": self.intercept, "precision": self.precision}

    def bind(self, states: Mapping[str, Any]) -> "Normal":
        if named := [weight for weight in self.weights if isinstance(weight, str)]:
            raise InputError(
                f"The weight {named[0]!r} is no covariate of its plates. A product of nodes {FAMILY}"
            )
        if discrete := [parent for parent in self.parents if parent in states]:
            raise InputError(f"The discrete parent {discrete[0]!r} {FAMILY}")
        return self

    def moments(self, parents: Sequence[Values]) -> tuple[Any, Any]:
        mean = self.intercept + sum(
            weight * parent for weight, parent in zip(self.weights, parents, strict=False)
        )
        return mean, 1 / (self.precision or parents[-1])

    def draw(self, parents: Sequence[Values], rows: int, rng: np.random.Generator) -> Values:
        mean, variance = self.moments(parents)
        return mean + np.sqrt(variance) * rng.standard_normal(rows)

    def log_density(self, values: Values, parents: Sequence[Values]) -> Values:
        return log_normal(values, *self.moments(parents))


def require_precisions(cpds: Mapping[str, Any]) -> None:
    for node, cpd in cpds.items():
        if isinstance(cpd, Normal) and cpd.precision is None and not isinstance(cpds[cpd.parents[-1]], Gamma):
            raise InputError(f"The precision of {node!r} is not a Gamma node, so the model {FAMILY}")
