import numpy as np
import pandas as pd
import pytest

import causal
from causal import Data, DataError
from tests import brute


def test_types_are_inferred_and_can_be_overridden():
    rng = np.random.default_rng(0)
    frame = brute.chain(60).assign(
        text=rng.choice(["x", "None"], 60),
        flag=rng.random(60) < 0.5,
        grade=rng.integers(10, size=60) * 1.0,
        count=rng.poisson(50, 60),
        one=1.5,
        row=rng.permutation(60) + 1,
        name=[f"id{i}" for i in range(60)],
        day=pd.date_range("2020-01-01", periods=60),
    )
    data = Data(frame)
    assert data.variables_of_type("categorical") == ["flag", "grade", "text"]
    assert data.variables_of_type("continuous") == ["a", "b", "c", "count"]
    assert data.types["one"] == "constant"
    assert [name for name in frame if any(repr(name) in note for note in data.notes)] == [
        "one",
        "row",
        "name",
        "day",
    ]
    changed = Data(frame, continuous=["grade", "row"], categorical="count").types
    assert (changed["grade"], changed["row"], changed["count"]) == ("continuous", "continuous", "categorical")


@pytest.mark.parametrize("search", [causal.pc, causal.ges])
def test_constant_column_is_an_isolated_node(search):
    assert search(brute.chain().assign(k=3.0)).graph == causal.PDAG(["a --- b", "b --- c"], list("abck"))


@pytest.mark.parametrize(
    ("extra", "names"), [(lambda f: -3 * f.a + 1, "'a', 's' are"), (lambda f: f.a + f.b, "'a', 'b', 's' are")]
)
def test_collinear_columns_are_named(extra, names):
    with pytest.raises(DataError, match=names):
        causal.ges(brute.chain().assign(s=extra), score="bic")


def test_wide_tables_are_checked_for_copies_only():
    wide = np.random.default_rng(0).normal(size=(20, 100))
    assert len(Data(wide).variables) == len(Data(np.tile(wide, (6, 1))).variables) == 100
    with pytest.raises(DataError, match="'100', '7' are collinear"):
        causal.pc(np.column_stack([wide, wide[:, 7]]), alpha=0.01)


def test_rows_missing_at_random_are_dropped_with_a_note():
    frame = brute.chain()
    frame.loc[5, "b"] = np.nan
    result = causal.ges(frame, score="bic")
    assert result.score == causal.ges(frame.dropna(), score="bic").score
    assert "Dropped 1 of 1,000 rows" in result.notes[0]


@pytest.mark.parametrize(
    ("lost", "reason"),
    [
        (lambda f: f.c > 2, "depends on"),
        (lambda f: f.c.abs() > 3, "depends on"),
        (lambda f: f.index < 300, "80%"),
    ],
)
def test_unsafe_dropping_is_refused(lost, reason):
    frame = brute.chain()
    frame.loc[lost(frame), "a"] = np.nan
    with pytest.raises(DataError, match=rf"in a \(.*{reason}.*score='auto'.*missing='drop'"):
        causal.ges(frame.assign(mixed=frame.b > 0), score="bic")
    assert Data(frame).dropping_if_safe().rows == len(frame)
    assert Data(frame, missing="drop").rows == len(frame.dropna())


def test_random_holes_are_seldom_refused():
    refused = 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        frame = np.exp(brute.chain(200, seed)).assign(k=rng.choice(3, 200, p=[0.9, 0.09, 0.01]))
        try:
            Data(frame.mask(rng.random(frame.shape) < 0.01))
        except DataError:
            refused += 1
    assert refused <= 4


def test_both_ways_to_give_targets_agree():
    frame = brute.chain(90)
    by_cell = Data(frame.assign(t=[None, "b + a", "c"] * 30), targets="t")
    mapping = {1: None, 2: ["a", "b"], 3: "c"}
    by_label = Data(frame.assign(t=[1, 2, 3] * 30), conditions="t", targets=mapping)
    assert by_cell.targets == by_label.targets == (("a", "b"), ("c",))
    assert by_cell.groups == by_label.groups == [((0, 2), (1,)), ((0, 2), (1,)), ((0, 1), (2,))]


def test_constant_or_rare_targets_count_as_perfect():
    frame = brute.chain(100).assign(t=[""] * 55 + ["a"] * 20 + ["b"] * 20 + ["c"] * 5)
    frame.loc[frame.t == "a", "a"] = 0
    assert [len(groups) for groups in Data(frame, targets="t").groups] == [1, 2, 1]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"t": ["", "A"] * 25}, {"targets": "t"}, "Unknown target 'A'. Did you mean 'a'"),
        ({"t": ["x", "y"] * 25}, {"conditions": "t", "targets": {"x": []}}, "nothing of these labels.*'y'"),
        ({"t": ["x", "y"] * 25}, {"conditions": "t", "targets": "t"}, "mapping"),
        ({}, {"targets": "knockout"}, "Unknown column 'knockout'"),
        ({}, {"intervention": "hard"}, "soft, perfect"),
        ({}, {"target": "a"}, "Did you mean 'targets'"),
        ({"a": [*map(str, range(49)), "high"]}, {}, "row 50 holds 'high'"),
        ({"a": ["Yes", "yes"] * 25}, {}, "differ only in case"),
        ({"a": [np.inf, *range(49)]}, {}, "infinite"),
    ],
)
def test_mistakes_are_named(change, options, message):
    with pytest.raises(causal.InputError, match=message):
        Data(brute.chain(50).assign(**change), **options)


def test_repeated_names_are_an_error():
    with pytest.raises(DataError, match="repeat: 'a'"):
        Data(brute.chain().set_axis(["a", "b", "a"], axis=1))


def test_later_changes_to_the_frame_do_not_reach_the_data():
    data = Data(frame := brute.chain())
    frame.iloc[0, 0] = 1e9
    assert data.frame.iloc[0, 0] == brute.chain().iloc[0, 0]


@pytest.mark.parametrize("search", [causal.pc, causal.ges, causal.learn])
def test_covariance_stands_for_the_rows(search):
    frame = brute.reference("gaussian16.csv.gz")
    from_rows, from_matrix = search(frame), search(Data.from_covariance(frame.cov().iloc[::-1], len(frame)))
    assert from_matrix.graph == from_rows.graph
    assert from_matrix.score == pytest.approx(from_rows.score)


@pytest.mark.parametrize(
    ("matrix", "message"), [([[1, 2], [2, 1]], "positive definite"), ([[1, 0.5], [0, 1]], "symmetric")]
)
def test_bad_covariance(matrix, message):
    with pytest.raises(DataError, match=message):
        Data.from_covariance(matrix, 100)
