import itertools

import numpy as np
import pandas as pd
import pytest

import causal
from causal import PAG, PDAG


def chain(names, rows=1000):
    noise = np.random.default_rng(0).normal(size=(rows, len(names)))
    return pd.DataFrame(noise.cumsum(axis=1), columns=list(names))


@pytest.mark.parametrize("names", ["ab", "ba", "abc", "abcde"])
def test_a_posterior_directs_no_edge_that_its_class_leaves_open(names):
    """Four of the five members of the longest chain have b --> a."""
    found = causal.exact_posterior(chain(names), score="bge", progress=False).consensus()
    assert found == PDAG([(a, "---", b) for a, b in itertools.pairwise(names)])


def test_a_posterior_keeps_a_collider():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 3)), columns=list("abc"))
    frame["c"] += frame.a + frame.b
    assert causal.exact_posterior(frame, score="bge", progress=False).consensus() == PDAG(
        ["a --> c", "b --> c"]
    )


def voted(kind, **graphs):
    found = [kind(edges, ["a", "b", "c"]) for edges, count in graphs.values() for _ in range(count)]
    return [str(edge) for edge in causal.Bootstrap(tuple(found), tuple("abc")).consensus().edges]


@pytest.mark.parametrize(
    ("forth", "edge"), [(50, "a --- b"), (52, "a --- b"), (70, "a --> b"), (9, "b --> a")]
)
def test_a_direction_needs_a_clear_majority(forth, edge):
    assert voted(PDAG, forth=(["a --> b"], forth), back=(["b --> a"], 100 - forth)) == [edge]


def test_a_cycle_of_equally_sure_arrows_is_left_open_whole():
    ab, bc, ca = "a --> b", "b --> c", "c --> a"
    assert voted(PDAG, x=([ab, bc], 1), y=([bc, ca], 1), z=([ca, ab], 1)) == ["a --- b", "a --- c", "b --- c"]


def test_each_end_of_a_pags_edge_is_decided_alone():
    assert voted(PAG, cause=(["a --> b"], 11), confounded=(["a <-> b"], 9)) == ["a o-> b"]
