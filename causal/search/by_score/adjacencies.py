"""Directions for the required adjacencies, so that a search can start from a DAG that has them all."""

import heapq

import numpy as np

from causal.base.arrays import Array


def join_adjacent(arrows: Array, adjacent: Array, allowed: Array, capacity: Array) -> Array | None:
    """These arrows, and one for each pair in `adjacent` that they leave apart. None if no DAG can have that.

    A node can come last if it has no child and can take all its partners as parents. Removing it only helps
    the others, so if any order works, removing such nodes in turn finds one. Those with the fewest partners
    go first, which adds no collider where the pairs form a forest.
    """
    if not adjacent.any():
        return arrows
    size, open_pairs, must_precede = len(adjacent), adjacent.copy(), adjacent & allowed & ~allowed.T
    parents, children = arrows.T
    open_pairs[parents, children] = open_pairs[children, parents] = False
    if (open_pairs & ~allowed & ~allowed.T).any():
        return None
    must_precede[parents, children] = True
    room = capacity - np.bincount(children, minlength=size)
    partners, successors = open_pairs.sum(axis=1), must_precede.sum(axis=1)
    is_left, added = np.ones(size, np.bool_), []
    waiting = sorted((int(partners[node]), node) for node in range(size))
    while waiting:
        _, node = heapq.heappop(waiting)
        if not is_left[node] or successors[node] or partners[node] > room[node]:
            continue  # it is listed again whenever one of these numbers falls
        is_left[node] = False
        added += [(other, node) for other in np.flatnonzero(open_pairs[node] & is_left)]
        partners -= open_pairs[node]
        successors -= must_precede[:, node]
        for other in np.flatnonzero(open_pairs[node] | must_precede[:, node]):
            heapq.heappush(waiting, (int(partners[other]), int(other)))
    return None if is_left.any() else np.concatenate([arrows, np.array(added, np.int64).reshape(-1, 2)])
