import gzip
import json
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import causal
from causal.cli import main
from tests.network.examples import bernoulli, joint, random_network, sprinkler

DATA = Path(os.environ.get("CAUSAL_DATA", "/nowhere"))
STANDARD = sorted(DATA.glob("networks/*")) + [
    p for s in ("bif", "bifxml", "net") for p in sorted(DATA.glob(f"formats/*.{s}"))
]

XML = """<?xml version="1.0"?>
<!DOCTYPE BIF [ <!ELEMENT BIF ( NETWORK )*> ]>
<BIF VERSION="0.3"><NETWORK><NAME>n</NAME>
<VARIABLE TYPE="nature"><NAME>A</NAME><OUTCOME>süß</OUTCOME><OUTCOME>&lt;5</OUTCOME></VARIABLE>
<VARIABLE><NAME>B</NAME><OUTCOME>x</OUTCOME><OUTCOME>y</OUTCOME><OUTCOME>z z</OUTCOME></VARIABLE>
<VARIABLE><NAME>C</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
<DEFINITION><FOR>A</FOR><TABLE>0.2 0.8</TABLE></DEFINITION>
<DEFINITION><FOR>B</FOR><TABLE>0.3333 0.3333 0.3333</TABLE></DEFINITION>
<DEFINITION><FOR>C</FOR><GIVEN>A</GIVEN><GIVEN>B</GIVEN>
<TABLE>.1 .9 .2 .8 .3 .7 .4 .6 .5 .5 .6 .4</TABLE></DEFINITION>
</NETWORK></BIF>
"""
NET = """net { label = "100%; {sure}"; }
node A { states = ("süß" "<5"); position = (1 2); }
discrete node B { states = (x y "z z"); }  % a comment
node C { states = ("yes" "no"); }
potential (A) { data = (20 80); }
potential (B |) { data = (1 1 1); }
potential (C | A B) {
  data = (((.1 .9) (.2 .8) (.3 .7)) ((.4 .6) (.5 .5) (.6 .4))); }
"""


def read(folder, name, text):
    (folder / name).write_bytes(
        gzip.compress(text.encode()) if name.lower().endswith(".gz") else text.encode()
    )
    return causal.read_network(folder / name)


def again(network, path):
    causal.write_network(network, path)
    return causal.read_network(path)


def assert_same(first, second):
    assert (first.states, first.parents) == (second.states, second.parents)
    for node, cpd in first.cpds.items():
        for field in ("probabilities", "coefficients", "variances", "q", "on", "leak"):
            assert np.array_equal(getattr(cpd, field, 0), getattr(second.cpds[node], field, 0))
        assert type(cpd) is type(second.cpds[node])


@pytest.mark.parametrize(
    ("name", "text"), [("n.xmlbif", XML), ("n.xml.gz", XML), ("n.net", NET), ("N.NET.GZ", NET)]
)
def test_xmlbif_and_hugin(tmp_path, name, text):
    network = read(tmp_path, name, text)
    assert network.states == {"A": ("süß", "<5"), "B": ("x", "y", "z z"), "C": ("yes", "no")}
    assert np.allclose(network.cpds["C"].probabilities[..., 0], [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]])
    assert np.allclose(network.cpds["A"].probabilities, [0.2, 0.8])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("n.xml", XML.replace(" .6 .4<", "<"), "line 10: expected 12 probabilities, but found 10"),
        ("n.xml", XML.replace("0.2 0.8", "0.2 0.7"), "line 7: .*'A'.* sum to 1"),
        ("n.xml", XML.replace("<GIVEN>B", "<GIVEN>b"), "line 9: .*Did you mean 'B'"),
        ("n.xml", XML.replace("</NETWORK>", ""), "line 11: mismatched tag"),
        ("n.xml", XML.replace("<!ELEMENT BIF ( NETWORK )*>", '<!ENTITY a "b">'), "line 2: entities"),
        ("n.xml", XML.replace("nature", "decision"), "line 4: .*influence diagram"),
        ("n.net", NET.replace("(A) { data = (20 80)", "(A | C) { data = (1 1 1 1)"), "line 7: .*cycle"),
        ("n.net", NET.replace("20 80", "0 0"), "line 5: each row"),
        ("n.net", NET.replace("discrete", "continuous"), "line 3: .*discrete.*'continuous node B'"),
        ("n.net", NET.replace("potential (A)", "% "), "line 2: .*no probabilities for A"),
        ("n.json", '{"format": "causal-network", "version": 3}', "version 3"),
        ("n.json", '{\n"format" 1}', "line 2"),
    ],
)
def test_faults_are_named_with_their_line(tmp_path, name, text, message):
    with pytest.raises(causal.InputError, match=message):
        read(tmp_path, name, text)


def every_kind():
    return causal.Network(
        {
            "a": bernoulli(0.3),
            "b": causal.Deterministic(["ill", "well"], {True: "ill", False: "well"}, "a"),
            "c": causal.NoisyOr({"a": 0.1, "b": 0.4}, 0.01, active={"b": "ill"}),
            "x": causal.LinearGaussian({}, 1, 2),
            "y": causal.ConditionalGaussian(
                {s: causal.LinearGaussian({"x": s + 1}) for s in (False, True)}, "c"
            ),
            "z": causal.Logistic([3, 1, 2], {"y": [1, 2], "b": {"well": [3, 4]}}, [5, 6]),
        }
    )


def test_json_keeps_every_kind_and_the_class(tmp_path):
    assert_same(every_kind(), again(every_kind(), tmp_path / "n.json.gz"))
    fitted = causal.fit(sprinkler().dag.essential_graph(), sprinkler().sample(99, seed=0))
    with pytest.raises(causal.InputError, match="leaves open"):
        again(fitted, tmp_path / "n.json").query("W", do={"C": True})
    with pytest.warns(UserWarning, match="arbitrary directions"):
        causal.write_network(fitted, tmp_path / "n.bif")
    with pytest.raises(causal.InputError, match="continuous 'x'"):
        causal.write_network(every_kind(), tmp_path / "n.bif")
    assert causal.read_network(tmp_path / "n.bif").dag == fitted.dag  # the refusal left the file alone


@pytest.mark.parametrize("name", ["n.bif", "n.xmlbif"])
@pytest.mark.parametrize("seed", range(6))
def test_bif_and_xmlbif_hold_any_discrete_network(tmp_path, seed, name):
    assert np.allclose(joint(again(random_network(seed), tmp_path / name)), joint(random_network(seed)))


@pytest.mark.parametrize("state", [" padded", "a\rb", "bell\a", "next\x85"])
def test_xmlbif_refuses_names_that_it_would_change(tmp_path, state):
    with pytest.raises(causal.InputError, match="Write JSON"):
        causal.write_network(causal.Network({"a": causal.Table([state, "b"])}), tmp_path / "n.xmlbif")


def test_a_bif_comment_may_touch_a_word(tmp_path):
    text = """variable a {
      property source = http://example.org/a;
      type discrete[3] {
        Asy/Patch, // "first"
        y/* second */,
        n// "n"
      };
    }
    probability (a) { table 0.25, 0.25, 0.5// the rest
    ; }"""
    network = read(tmp_path, "n.bif", text)
    assert network.query("a").to_dict() == {"Asy/Patch": 0.25, "y": 0.25, "n": 0.5}


def test_json_keeps_the_states_of_binned_columns(tmp_path):
    x = np.random.default_rng(0).normal(size=200)
    frame = pd.DataFrame(
        {
            "quartile": pd.qcut(x, 4),
            "sign": pd.cut(x, [-np.inf, 0, np.inf], right=False),
            "whole": pd.cut(x, [-9, 1, 9]),
            "day": pd.Categorical(pd.to_datetime(np.where(x > 0, "2020-01-01", "2020-01-02"))),
        }
    )
    network = causal.fit(causal.DAG(["quartile --> sign", "whole --> day"]), frame)
    copy = again(network, tmp_path / "n.json")
    json.loads((tmp_path / "n.json").read_text(), parse_constant=pytest.fail)
    assert all(copy.states[name] == tuple(frame[name].cat.categories) for name in list(frame)[:3])
    assert copy.log_likelihood(frame) == pytest.approx(network.log_likelihood(frame))


@given(
    st.lists(
        st.text("a é,;{}()|/*\\\t", max_size=4) | st.sampled_from(["property", "table"]),
        min_size=4,
        max_size=4,
        unique=True,
    )
)
def test_names_round_trip(tmp_path_factory, names):
    a, b, c, d = names
    network = causal.Network({a: causal.Table([c, d], [0.25, 0.75]), b: causal.Table([a], [[1], [1]], [a])})
    for name in ("n.bif", "n.json"):
        assert_same(network, again(network, tmp_path_factory.getbasetemp() / name))


@settings(max_examples=400)
@given(st.sampled_from(["n.xml", "n.net", "n.json", "n.bif"]), st.data())
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, name, data):
    path = tmp_path_factory.getbasetemp() / name
    if name in ("n.json", "n.bif"):
        causal.write_network(every_kind() if name == "n.json" else sprinkler(), path)
    words = re.findall(r'"\w*"|[\w.]+|.', {"n.xml": XML, "n.net": NET}.get(name) or path.read_text(), re.S)
    patches = st.sampled_from([*sorted(set(words)), "", "nan", "-1", "1e999", "[]", "{}", "null"])
    for _ in range(data.draw(st.integers(1, 2))):
        words[data.draw(st.integers(0, len(words) - 1))] = data.draw(patches)
    try:
        network = read(path.parent, name, "".join(words))
    except causal.InputError as error:
        assert re.search(r"n\.json: |: line \d+: ", str(error))
    else:
        assert len(network.sample(3, seed=0)) == 3


@pytest.mark.parametrize("path", STANDARD, ids=lambda path: path.name)
def test_standard_files_round_trip(tmp_path, path):
    network = causal.read_network(path)
    for name in ("n.json", "n.bif")[: 1 + bool(network.states)]:
        assert_same(network, again(network, tmp_path / name))


@pytest.mark.skipif(not STANDARD, reason="needs CAUSAL_DATA")
def test_formats_agree():
    first, second = (causal.read_network(DATA / "formats" / name) for name in ("alarm.net", "alarm.bif"))
    assert first.log_likelihood(rows := second.sample(500, seed=0)) == pytest.approx(
        second.log_likelihood(rows)
    )


def test_the_command(tmp_path, capsys):
    def lines(*arguments):
        assert main(["query", *arguments]) == 0
        return [line.split("\t") for line in capsys.readouterr().out.splitlines()[1:]]

    causal.write_network(sprinkler(), path := str(tmp_path / "n.json"))
    assert lines(path, "S", "--given", "W=true") == [["S", "False", "0.570236"], ["S", "True", "0.429764"]]
    assert main(["query", path, "C", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)[1] == {"variable": "C", "state": True, "value": 0.5}
    assert lines(path, "--given", "W=True", "--do", "S=False")[-1] == ["R", "True", "1"]
    assert lines(path, "--given", "W=True", "--most-probable") == [
        ["C", "True"],
        ["S", "False"],
        ["R", "True"],
    ]
    *_, value, error = lines(
        path, "S", "--given", "W=True", "--method", "gibbs", "--draws", "900", "--seed", "0"
    )[1]
    assert abs(float(value) - 0.4298) < 4 * float(error)
    assert len(lines("child", "Disease", "--given", "CO2Report=>=7.5")) == 6
    assert [row[1] for row in lines("ecoli70", "lacY", "--do", "lacA=2")] == ["mean", "variance"]
    for wrong in (["--given", "W"], ["--given", "W=wet"], ["X"], ["--seed", "1"]):
        assert main(["query", path, *wrong]) == 2
