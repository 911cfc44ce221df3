"""The built-in scores and their options."""

import math
from dataclasses import dataclass

from causal.base.checks import require_count, require_number
from causal.base.errors import OptionError
from causal.data.table import Data
from causal.kernels.threads import Crew
from causal.scores.categorical import multinomial
from causal.scores.categorical.mixture import mixture_scorer
from causal.scores.categorical.multinomial import multinomial_scorer
from causal.scores.gaussian.blocks import block_scorer, expand
from causal.scores.gaussian.linear import gaussian_scorer
from causal.scores.seam import Score, Scorer


@dataclass(frozen=True)
class BIC(Score):
    """The log-likelihood, less `penalty * log(n) / 2` per parameter, where n counts all rows of the table.

    The model is linear Gaussian for a continuous table and multinomial for a categorical one. In a mixed
    table, categorical columns enter a linear Gaussian model as indicators.

    Args:
        degree: Above 1, each continuous parent acts through a curve with this many parameters. Such an
            additive model can tell the members of a class apart, so it is not score-equivalent.
    """

    penalty: float = 1
    degree: int = 1

    def __post_init__(self) -> None:
        require_number("penalty", self.penalty)
        require_count("degree", self.degree, 1)
        require_number("degree", self.degree, 1, 20)

    @property
    def equivalent(self) -> bool:
        return self.degree == 1

    def prepare(self, data: Data, crew: Crew) -> Scorer:
        cost = self.penalty * math.log(data.rows) / 2
        if data.kind == "categorical":
            if self.degree > 1:
                raise OptionError("degree is for continuous parents, and this table has only categories.")
            return multinomial_scorer(data, multinomial.BIC, cost)
        if data.kind == "continuous" and self.degree == 1:
            return gaussian_scorer(data.moments, data.groups, cost)
        return block_scorer(expand(data, self.degree), data.groups, cost)


@dataclass(frozen=True)
class BGe(Score):
    """The marginal likelihood of linear Gaussian data (Geiger and Heckerman 2002).

    Its prior has a scale, so without `standardize` the result depends on the columns' units.
    """

    standardize: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.standardize, bool):
            raise OptionError(f"standardize must be true or false, not {self.standardize!r}.")

    def prepare(self, data: Data, crew: Crew) -> Scorer:
        data.require_type("continuous", "BGe")
        moments = data.moments if self.standardize else data.moments.in_own_units()
        return gaussian_scorer(moments, data.groups, cost=None)


@dataclass(frozen=True)
class BDeu(Score):
    """The marginal likelihood of categorical data, with `ess` pseudo-rows spread evenly over each table."""

    ess: float = 1

    def __post_init__(self) -> None:
        require_number("ess", self.ess, strict=True)

    def prepare(self, data: Data, crew: Crew) -> Scorer:
        data.require_type("categorical", "BDeu")
        return multinomial_scorer(data, multinomial.BDEU, self.ess)


class BDs(BDeu):
    """Like BDeu, with the pseudo-rows spread over the parent configurations that occur (Scutari 2016)."""

    equivalent = False

    def prepare(self, data: Data, crew: Crew) -> Scorer:
        data.require_type("categorical", "BDs")
        return multinomial_scorer(data, multinomial.BDS, self.ess)


@dataclass(frozen=True)
class K2(Score):
    """The marginal likelihood with one pseudo-row in every cell (Cooper and Herskovits 1992)."""

    equivalent = False

    def prepare(self, data: Data, crew: Crew) -> Scorer:
        data.require_type("categorical", "K2")
        return multinomial_scorer(data, multinomial.K2, 1)


@dataclass(frozen=True)
class BDmix(Score):
    """The marginal likelihood under Dirichlet priors centred on each node's own marginal, averaged over their
    strength. It has no option to tune, and finds weak edges at rare states that BDeu misses."""

    equivalent = False

    def prepare(self, data: Data, crew: Crew) -> Scorer:
        data.require_type("categorical", "BDmix")
        return mixture_scorer(data)
