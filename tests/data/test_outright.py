"""When a soft target counts as perfect."""

import numpy as np
import pandas as pd
import pytest

import causal


def experiment(rows):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50 + rows, 2)), columns=["a", "b"])
    return frame.assign(set=[""] * 50 + ["b"] * rows)


@pytest.mark.parametrize(("rows", "is_outright"), [(9, True), (10, False)])
def test_a_soft_target_with_few_rows_is_announced_as_perfect(rows, is_outright):
    declared = causal.Data(experiment(rows), targets="set")
    found = causal.Data(experiment(rows), conditions="set").with_targets({"b": ["b"]})
    for data in (declared, found):
        assert data.set_outright.any() == is_outright
        assert any("count as perfect" in note and "'b'" in note for note in data.notes) == is_outright


def test_a_target_that_is_declared_perfect_needs_no_note():
    assert not causal.Data(experiment(9), targets="set", intervention="perfect").notes
