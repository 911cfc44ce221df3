"""The built-in scores and their options."""

import math
from dataclasses import dataclass

from causal.checks import OptionError, require_number
from causal.data.table import Data
from causal.kernels.threads import Crew
from causal.scores import multinomial
from causal.scores.gaussian import gaussian_scorer
from causal.scores.multinomial import multinomial_scorer
from causal.scores.seam import Score, Scorer


@dataclass(frozen=True)
class BIC(Score):
    """The log-likelihood, less `penalty * log(n) / 2` per parameter, where n counts all rows of the table."""

    penalty: float = 1

    def __post_init__(self) -> None:
        require_number("penalty", self.penalty)

    def prepare(self, data: Data, crew: Crew) -> Scorer:
        cost = self.penalty * math.log(data.rows) / 2
        if data.kind == "categorical":
            return multinomial_scorer(data, multinomial.BIC, cost)
        return gaussian_scorer(data, cost=cost)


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
        return gaussian_scorer(data, standardize=self.standardize)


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
