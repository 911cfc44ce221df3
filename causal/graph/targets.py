"""Families of intervention targets, and the edges whose direction they reveal."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from causal.base.arrays import Array
from causal.base.checks import as_names

Targets = tuple[tuple[str, ...], ...]


def as_targets(targets: Iterable[Any]) -> Targets:
    """A family as sorted, distinct, non-empty sets. A lone name is a set of one."""
    family = [targets] if isinstance(targets, str) else targets
    return tuple(sorted({tuple(sorted(set(as_names(group)))) for group in family} - {()}))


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
