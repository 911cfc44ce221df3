"""Background knowledge: edges that must be there, edges that can't, and an order in time."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from causal.base.arrays import Array
from causal.base.checks import as_names, require_known, suggests_options
from causal.base.errors import InputError
from causal.graph.edges import ARROW, as_edge
from causal.graph.paths import topological_order

Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True, init=False)
class Knowledge:
    """What is known before the data.

    Args:
        required: Arrows that the graph must have, as pairs or as text such as "a --> b".
        forbidden: Arrows that it can't have. The opposite arrow stays possible unless it is listed too.
        tiers: Groups of nodes, earliest first. No node is a parent of one in an earlier tier.
    """

    required: Pairs
    forbidden: Pairs
    tiers: tuple[tuple[str, ...], ...]

    @suggests_options
    def __init__(
        self, required: Iterable[Any] = (), forbidden: Iterable[Any] = (), tiers: Iterable[Any] = ()
    ) -> None:
        for name, value in (("required", required), ("forbidden", forbidden), ("tiers", tiers)):
            if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
                raise InputError(f"In knowledge, {name} must be a list, not {value!r}.")
        object.__setattr__(self, "required", as_pairs(required))
        object.__setattr__(self, "forbidden", as_pairs(forbidden))
        object.__setattr__(self, "tiers", tuple(tuple(sorted(set(as_names(tier)))) for tier in tiers))
        self._require_consistent()

    def __bool__(self) -> bool:
        return bool(self.required or self.forbidden or self.tiers)

    def _require_consistent(self) -> None:
        tier_of: dict[str, int] = {}
        for rank, tier in enumerate(self.tiers):
            for node in tier:
                if tier_of.setdefault(node, rank) != rank:
                    raise InputError(f"The knowledge puts {node!r} in two tiers.")
        parents: dict[str, list[str]] = {}
        forbidden = set(self.forbidden)
        for a, b in self.required:
            if (a, b) in forbidden:
                raise InputError(f"The knowledge both requires and forbids {a} --> {b}.")
            if a in tier_of and b in tier_of and tier_of[a] > tier_of[b]:
                raise InputError(f"The knowledge requires {a} --> {b}, but puts {b!r} in an earlier tier.")
            parents.setdefault(b, []).append(a)
        topological_order(parents, "The required part of the knowledge")

    def require_among(self, nodes: Collection[str]) -> None:
        named = (node for group in (*self.required, *self.forbidden, *self.tiers) for node in group)
        require_known("name in the knowledge", named, nodes, InputError)

    def masks(self, nodes: Sequence[str]) -> tuple[Array, Array]:
        """The matrices allowed[a, b] and required[a, b] of the arrows a → b among these nodes."""
        index = {node: i for i, node in enumerate(nodes)}
        allowed = ~np.eye(len(nodes), dtype=np.bool_)
        required = np.zeros_like(allowed)
        earlier: list[int] = []
        for tier in self.tiers:
            members = [index[node] for node in tier if node in index]
            allowed[np.ix_(members, earlier)] = False
            earlier += members
        for a, b in self.forbidden:
            if a in index and b in index:
                allowed[index[a], index[b]] = False
        for a, b in self.required:
            if a in index and b in index:
                required[index[a], index[b]] = True
                allowed[index[b], index[a]] = False
        return allowed, required


def as_pairs(edges: Iterable[Any]) -> Pairs:
    arrows = sorted({as_edge(edge) for edge in edges})
    for edge in arrows:
        if edge.mark != ARROW:
            raise InputError(f"Knowledge is about arrows, so it can't hold '{edge}'. List each direction.")
    return tuple((edge.source, edge.target) for edge in arrows)


def as_knowledge(knowledge: Knowledge | Mapping[str, Any] | None) -> Knowledge:
    if knowledge is None or isinstance(knowledge, Mapping):
        return Knowledge(**(knowledge or {}))
    if not isinstance(knowledge, Knowledge):
        raise InputError(f"knowledge must be a Knowledge or a mapping of its fields, not {knowledge!r}.")
    return knowledge
