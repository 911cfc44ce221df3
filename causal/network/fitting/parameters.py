"""Posterior distributions of one node's parameters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from causal.base.arrays import Array
from causal.network.distributions.structured import Logistic

LAPLACE_DRAWS = 32


@dataclass(frozen=True, eq=False)
class Dirichlet:
    """Independent Dirichlet distributions of a table's rows. Its mean is also the predictive table."""

    concentration: Array

    @property
    def mean(self) -> Array:
        return self.concentration / self.concentration.sum(axis=-1, keepdims=True)

    @property
    def sd(self) -> Array:
        return np.sqrt(self.mean * (1 - self.mean) / (self.concentration.sum(axis=-1, keepdims=True) + 1))


@dataclass(frozen=True, eq=False)
class TableDraws:
    """Draws of a table, along the first axis."""

    draws: Array

    @property
    def mean(self) -> Array:
        return self.draws.mean(axis=0)

    @property
    def sd(self) -> Array:
        return self.draws.std(axis=0)


@dataclass(frozen=True, eq=False)
class NormalInverseGamma:
    """The variance is InverseGamma(shape, rate), and the coefficients are Normal(mean, variance * spread).

    Each array starts with an axis for each discrete parent.
    """

    mean: Array
    spread: Array
    shape: Array
    rate: Array

    @property
    def sd(self) -> Array:
        """Of the coefficients."""
        return np.sqrt(self.spread.diagonal(axis1=-1, axis2=-2) * (self.rate / (self.shape - 1))[..., None])

    def log_density(self, values: Array, parents: Sequence[Array]) -> Array:
        """The predictive density, which is Student's."""
        case = tuple(parents[: self.shape.ndim])
        design = np.column_stack([np.ones(len(values)), *parents[self.shape.ndim :]])
        leverage = np.einsum("...i,...ij,...j->...", design, self.spread[case], design)
        width, shape = 2 * self.rate[case] * (1 + leverage), self.shape[case]
        squares = (values - (design * self.mean[case]).sum(axis=1)) ** 2
        return (
            -special.betaln(self.shape, 0.5)[case]
            - np.log(width) / 2
            - (shape + 0.5) * np.log1p(squares / width)
        )


@dataclass(frozen=True, eq=False)
class Laplace:
    """A Gaussian about the mode of a logistic node's coefficients, with the covariance root @ root.T."""

    mode: Logistic
    root: Array

    @property
    def mean(self) -> Array:
        return self.mode.coefficients

    @property
    def sd(self) -> Array:
        return np.linalg.norm(self.root, axis=1).reshape(self.mean.shape)

    @cached_property
    def _draws(self) -> Array:
        """Fixed, in opposite pairs, and whitened to the exact covariance."""
        noise = np.random.default_rng(0).standard_normal((max(LAPLACE_DRAWS, len(self.root)), len(self.root)))
        offsets = (np.linalg.qr(noise)[0] * len(noise) ** 0.5 @ self.root.T).reshape(-1, *self.mean.shape)
        return self.mean + np.concatenate([offsets, -offsets])

    def log_density(self, values: Array, parents: Sequence[Array]) -> Array:
        """The predictive probability."""
        design, total = self.mode.design(parents, len(values)).T, np.zeros(len(values))
        seen = np.maximum(values - 1, 0), np.arange(len(values))
        for draw in self._draws:
            odds = np.exp(np.clip(draw.T @ design, -600, 600))
            total += np.where(values, odds[seen], 1) / (1 + odds.sum(axis=0)) if len(odds) else 1
        return np.log(total / len(self._draws) + 1e-300)
