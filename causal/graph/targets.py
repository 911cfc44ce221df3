"""Families of intervention targets, and the edges whose direction they reveal."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from causal.base.arrays import Array
from causal.base.checks import as_names
from causal.graph.knowledge import Knowledge

Targets = tuple[tuple[str, ...], ...]


def as_targets(targets: Iterable[Any]) -> Targets:
    """A family as sorted, distinct, non-empty sets. A lone name is a set of one."""
    family = [targets] if isinstance(targets, str) else targets
    return tuple(sorted({tuple(sorted(set(as_names(group)))) for group in family} - {()}))


def pinned_edges(nodes: Sequence[str], targets: Targets, knowledge: Knowledge) -> Array:
    """pinned[a, b]: if a DAG has a → b, so has its whole class, since an experiment tells the direction or
    the knowledge rules out the opposite."""
    pinned = cut_edges(nodes, targets) if targets else np.zeros((len(nodes), len(nodes)), np.bool_)
    if knowledge:
        allowed, _ = knowledge.masks(nodes)
        pinned |= ~allowed.T
    return pinned


def cut_edges(nodes: Sequence[str], targets: Targets) -> Array:
    """cut[a, b]: some target set holds exactly one of a and b."""
    sets_of: dict[str, list[int]] = {}
    for i, group in enumerate(targets):
        for node in group:
            sets_of.setdefault(node, []).append(i)
    return differing([tuple(sets_of.get(node, ())) for node in nodes])


def differing(keys: Sequence[Hashable]) -> Array:
    """The matrix of keys[a] != keys[b]."""
    numbers: dict[Hashable, int] = {}
    kinds = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int32)
    return kinds[:, None] != kinds
