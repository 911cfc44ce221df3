import gzip
import itertools
import json
import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causal

HEAD = """network x { }
variable A { type discrete [ 2 ] { süß, >=7.5 }; property note = "a; b"; }
variable B { type discrete[3] { very low, a/b, [1_2] }; }  // a comment
variable C { type discrete [ 2 ] { yes, no }; }
probability ( A ) { table 0.2, 0.8; }
probability ( B ) { table 0.3333, 0.3333, 0.3333; }
probability ( C | A, B ) {
"""
LABELS = itertools.product(["süß", ">=7.5"], ["very low", "a/b", "[1_2]"])
ROWS = [f"({a}, {b}) 0.{i}, 0.{10 - i};\n" for i, (a, b) in enumerate(LABELS, 1)]
WHOLE = HEAD + "".join(ROWS) + "}\n"


def read(folder, text, name="network.bif"):
    content = text.encode()
    (folder / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return causal.read_network(folder / name)


@pytest.mark.parametrize("seed", range(3))
def test_rows_are_placed_by_their_labels(tmp_path, seed):
    network = read(tmp_path, HEAD + "".join(random.Random(seed).sample(ROWS, 6)) + "}", "n.bif.gz")
    assert network.states["A"] == ("süß", ">=7.5")
    assert np.allclose(network.cpds["C"].probabilities[..., 0], [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]])
    assert np.allclose(network.cpds["B"].probabilities, 1 / 3, atol=1e-12)


def test_whole_tables_and_default_rows(tmp_path):
    whole = read(tmp_path, HEAD + "table .1 .2 .3 .4 .5 .6 .9 .8 .7 .6 .5 .4; }")
    assert np.allclose(whole.cpds["C"].probabilities, read(tmp_path, WHOLE).cpds["C"].probabilities)
    filled = read(tmp_path, HEAD + ROWS[0] + "default 1, 0; }").cpds["C"].probabilities
    assert np.allclose(filled[..., 0], [[0.1, 1, 1], [1, 1, 1]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WHOLE.replace(ROWS[1], ""), r"line 7: .* lacks the row \(süß, a/b\)"),
        (WHOLE.replace(ROWS[1], ROWS[0]), "line 9: .* given before"),
        (WHOLE.replace("0.2, 0.8; }", "0.2, 0.7; }"), "line 5: .* sum to 1"),
        (WHOLE.replace("(süß, a/b)", "(süß, b)"), "line 9: 'B' has no state 'b'"),
        (WHOLE[:-2], "line 7: .* never closed"),
        ("", "no variable"),
    ],
)
def test_faults_are_named_with_their_line(tmp_path, text, message):
    with pytest.raises(causal.InputError, match=message):
        read(tmp_path, text)


@given(st.integers(0, len(WHOLE)), st.integers(0, 9), st.text('{}();,|" \n1-e', max_size=2))
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, start, length, patch):
    try:
        network = read(tmp_path_factory.mktemp("bif"), WHOLE[:start] + patch + WHOLE[start + length :])
    except causal.InputError as error:
        assert "network.bif" in str(error)
    else:
        assert all(np.allclose(cpd.probabilities.sum(axis=-1), 1) for cpd in network.cpds.values())


def test_sampling_has_the_published_marginals_of_asia():
    asia = causal.load_network("asia")
    frame = asia.sample(200_000, seed=0)
    expected = {"tub": 0.0104, "lung": 0.055, "bronc": 0.45, "either": 0.0648, "xray": 0.1103, "dysp": 0.436}
    assert (frame == "yes").mean()[list(expected)].to_dict() == pytest.approx(expected, abs=0.004)
    assert ((frame["either"] == "yes") == ((frame["tub"] == "yes") | (frame["lung"] == "yes"))).all()
    forced = (asia.sample(50_000, do={"lung": "yes"}, seed=0) == "yes").mean()
    assert forced[["lung", "smoke", "xray"]].tolist() == pytest.approx([1, 0.5, 0.98], abs=0.01)
    pd.testing.assert_frame_equal(asia.sample(9, seed=1), asia.sample(9, seed=1))


def test_whole_number_states_are_labels():
    network = causal.Network(
        {"X": causal.Table([3, 1, 2], [0.5, 0.5, 0]), "Y": causal.Table([3, 1, 2], np.eye(3), ["X"])}
    )
    assert (network.sample(50, do={"X": 1})["Y"] == 1).all()
    assert network.sample(50, seed=0)["Y"].cat.categories.tolist() == [3, 1, 2]
    with pytest.raises(causal.InputError, match=r"'X' has no state 0\. Its states are 3, 1, 2"):
        network.sample(1, do={"X": 0})


def test_gaussian_network(tmp_path):
    cpds = {
        "a": {"coefficients": {"(Intercept)": [1]}, "variance": [4], "parents": []},
        "b": {"coefficients": {"(Intercept)": [0], "a": [-2]}, "variance": [1], "parents": ["a"]},
    }
    frame = read(tmp_path, json.dumps({"nodes": ["b", "a"], "cpds": cpds}), "g.json").sample(100_000, seed=0)
    assert np.allclose(frame.mean(), [-2, 1], atol=0.05)
    assert np.allclose(frame.cov(), [[17, -8], [-8, 4]], rtol=0.02)
    with pytest.raises(causal.InputError, match="needs nodes"):
        read(tmp_path, "[]", "g.json")
