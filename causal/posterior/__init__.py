"""Posteriors over DAGs: exact and sampled, with their summaries and diagnostics."""

from collections.abc import Callable
from typing import Any

from causal.base.catalogue import Catalogue

SAMPLERS = Catalogue[Callable[..., Any]](
    __name__, sample_posterior="sampling:sample_posterior", exact_posterior="sampling:exact_posterior"
)
