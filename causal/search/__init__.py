"""Searches for a graph: by independence tests, and by scores."""

from collections.abc import Callable
from typing import Any

from causal.catalogue import Catalogue

METHODS = Catalogue[Callable[..., Any]](
    __name__,
    learn="learn:learn",
    pc="pc:pc",
    fci="fci:fci",
    ges="ges:ges",
    xges="ges:xges",
    order_search="order:order_search",
    hill_climb="hill_climb:hill_climb",
    k2="k2:k2",
    chow_liu="chow_liu:chow_liu",
    exact_search="exact:exact_search",
)
