"""What a lab can do: which variables it can set, at what cost, and how many at a time."""

import math
from collections.abc import Collection, Iterable, Mapping

from causal.base.checks import as_names, require_count, require_known, require_number
from causal.base.errors import OptionError


class Constraints:
    """
    Attributes:
        costs: Of each variable that can be set, in alphabetical order.
        cap: The most targets in one experiment.
    """

    def __init__(
        self,
        nodes: Collection[str],
        exclude: str | Iterable[str],
        costs: Mapping[str, float] | None,
        max_targets: int | None,
    ) -> None:
        if not isinstance(costs, Mapping | None):
            raise OptionError(f"costs must map variables to numbers, not {costs!r}.")
        excluded, given = set(as_names(exclude)), {str(node): cost for node, cost in (costs or {}).items()}
        require_known("variable to exclude", sorted(excluded), nodes)
        require_known("variable in costs", given, nodes)
        for node, cost in given.items():
            require_number(f"The cost of {node}", cost, strict=True)
        if max_targets is not None:
            require_count("max_targets", max_targets, 1)
        self.costs = {node: float(given.get(node, 1)) for node in sorted(nodes) if node not in excluded}
        self.cap = len(nodes) if max_targets is None else max_targets

    def cost(self, targets: Iterable[str]) -> float:
        return math.fsum(self.costs[node] for node in targets)
