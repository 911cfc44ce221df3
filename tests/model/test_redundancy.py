"""Redundant columns are named, and cost no true edge."""

import numpy as np
import pandas as pd
import pytest

import causal
from tests import brute

ROWS = 2000
METHODS = [causal.learn, causal.ges, causal.pc, causal.fci]


def pairs(*texts):
    return {frozenset(text.split("-")) for text in texts}


def noise(seed):
    return np.random.default_rng(seed).normal(size=ROWS)


@pytest.fixture
def groups():
    return np.random.default_rng(0).integers(3, size=ROWS)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("copy", [lambda b: 3 - 2 * b, np.exp, lambda b: (b * 2.2046).round(2)])
def test_a_copy_joins_its_source_alone(method, copy):
    result = method(brute.chain(ROWS).assign(other=lambda f: copy(f.b)))
    assert brute.skeleton(result.graph) == pairs("a-b", "b-c", "b-other")
    assert "b determines other" in result.notes[0]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("outcome", [lambda y: y, lambda y: y > 0], ids=["number", "flag"])
def test_a_label_beside_its_code_and_dummies(method, groups, outcome):
    frame = pd.DataFrame({"group": np.array(["x", "y", "z"])[groups], "group_code": groups})
    frame = frame.join(pd.get_dummies(frame.group, prefix="is"))
    result = method(frame.assign(y=outcome(np.array([0, 2, -2])[groups] + noise(1))))
    assert brute.skeleton(result.graph) & pairs("group-y", "group_code-y")
    assert "group determines group_code, is_x, is_y, is_z" in result.notes[0]


@pytest.mark.parametrize("method", METHODS)
def test_nested_categories_keep_the_edges_of_each(method):
    city = np.random.default_rng(0).integers(9, size=ROWS)
    frame = pd.DataFrame({"city": [f"c{i}" for i in city], "region": [f"r{i}" for i in city // 3]})
    result = method(frame.assign(tax=city // 3 + noise(1), rent=city % 3 + city // 3 + noise(2)))
    assert brute.skeleton(result.graph) == pairs("city-region", "region-tax", "city-rent")
    assert "city determines region" in result.notes[0]


@pytest.mark.parametrize("method", METHODS)
def test_a_total_keeps_its_edges_and_those_of_its_items(method):
    frame = pd.DataFrame({"a": noise(0), "b": noise(1), "c": noise(2)})
    frame["total"] = frame.sum(axis=1)
    result = method(frame.assign(y=frame.total + noise(3), z=frame.a + noise(4)))
    assert brute.skeleton(result.graph) == pairs("a-total", "b-total", "c-total", "total-y", "a-z")
    assert "a, b, c together determine total" in result.notes[0]


@pytest.mark.parametrize("method", METHODS)
def test_dummies_without_their_label(method, groups):
    frame = pd.get_dummies(groups, prefix="is").assign(y=2.0 * (groups == 2) + noise(1))
    result = method(frame)
    assert frozenset(("is_2", "y")) in brute.skeleton(result.graph)
    assert "together determine" in result.notes[0]


def test_chance_and_one_enormous_row_are_no_redundancy():
    flags = pd.DataFrame({"f": np.arange(ROWS) == 0, "g": np.arange(ROWS) == 0, "x": noise(0)})
    huge = brute.chain(ROWS)
    huge.iloc[0] = 1e9
    for frame in (flags, huge):
        assert not any("redundant" in finding for finding in causal.examine(frame).findings)
