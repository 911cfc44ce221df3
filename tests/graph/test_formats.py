import os
from pathlib import Path

import networkx as nx
import pytest

import causal
from causal import DAG, PAG, PDAG, Knowledge

SUFFIXES = [".txt", ".json", ".tetrad.txt", ".dot", ".graphml", ".dagitty", ".csv"]
GRAPHS = [
    DAG(["b --> a", "b --> c"], list("abcd")),
    PDAG(["b --> a", "c --- b"]),
    PAG(["a o-> b", "b --> c", "c <-> d", "a o-o e", "e o-- f", "f --- g"]),
    DAG([], ["alone"]),
]
THIRD_PARTY = Path(os.environ.get("CAUSAL_DATA", "absent"))
needs_data = pytest.mark.skipif(not THIRD_PARTY.exists(), reason="needs third-party data")


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("graph", GRAPHS)
def test_every_kind_of_graph_survives(tmp_path, graph, suffix):
    causal.write_graph(graph, path := tmp_path / f"graph{suffix}")
    found = causal.read_graph(path)
    assert (found, type(found)) == (graph, type(graph))
    if suffix != ".csv":
        assert causal.read_graph(path.rename(tmp_path / "unnamed")) == graph


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".bnlearn"])
@pytest.mark.parametrize("name", ["two words", 'a"b\\', "=1+1", "<b>&lt", "naïve", "x:y|z", "node", "7"])
def test_a_name_survives_or_is_refused(tmp_path, name, suffix):
    graph, path = DAG([(name, "other")]), tmp_path / f"graph{suffix}"
    if (suffix, name) in [(".tetrad.txt", "two words"), (".bnlearn", "x:y|z")]:
        with pytest.raises(causal.InputError, match="can't hold such names"):
            causal.write_graph(graph, path)
        return
    causal.write_graph(graph, path)
    assert causal.read_graph(path) == graph
    assert suffix != ".csv" or "\n=" not in path.read_text()


@pytest.mark.parametrize(
    ("name", "text", "edges"),
    [
        ("g", "[A][C][B|A:C]", ["A --> B", "C --> B"]),
        (
            "g",
            'dag { bb="0,0,1,1" x [exposure] x -> {m y} <- "z z"; m->y }',
            ["x --> m", "x --> y", "z z --> m", "z z --> y", "m --> y"],
        ),
        ("g", "// made by hand\ngraph G { a -- b -- c }", ["a --- b", "b --- c"]),
        ("g", "digraph { a -> b [dir=back]; b -> c; c -> b; a -> c [style=invis] }", ["b --> a", "b --- c"]),
        ("g", 'digraph { edge [dir=none]; 0 [label=x]; 1 [label="y"]; 0 -> 1 }', ["x --- y"]),
        (
            "g",
            "Graph Nodes:\r\n(L),X,Y\r\n\r\nGraph Edges:\r\n1. L --> X dd nl\r\n2. Y <-o X\r\n",
            ["L --> X", "X o-> Y"],
        ),
        ("g.csv", '"","from","to"\n"1","a","b"\n"2","b","a"\n"3","b","c"\n', ["a --- b", "b --> c"]),
        ("g.csv", "\ufeffSource;Target;Type\r\na;b;Undirected\r\n", ["a --- b"]),
        ("g.csv", "a --> b\n", ["a --> b"]),
    ],
)
def test_files_as_others_write_them(tmp_path, name, text, edges):
    (tmp_path / name).write_bytes(text.encode())
    assert causal.read_graph(tmp_path / name) == PAG(edges)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g", "[A][B|C]", "Unknown node 'C'"),
        ("g", "dag { a -> b a <-> b }", "node of its own"),
        ("g", "dag { a -> b -> c a <-> c }", "node of its own"),
        ("g", "dag { a -> }", "Expected a name"),
        ("g", "digraph { a -> b -> c -> a }", "directed cycle"),
        ("g", "digraph { a -> }", "not valid DOT"),
        ("g.graphml", "<graphml><graph>", "not valid XML"),
        ("g.csv", "a,b\n0,1\n0,0\n", "convention="),
        ("g.csv", "from,to,type\na,b,sideways\n", "row 2"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(causal.InputError, match=message):
        causal.read_graph(tmp_path / name)


@pytest.mark.parametrize(
    ("convention", "rows"),
    [
        ("benchpress", "0,1\n0,0"),
        ("pcalg_cpdag", "0,0\n1,0"),
        ("pcalg_pag", "0,2\n3,0"),
        ("causal_learn", "0,-1\n1,0"),
    ],
)
def test_matrices_in_named_conventions(tmp_path, convention, rows):
    causal.write_graph(graph := DAG(["a --> b"]), path := tmp_path / "matrix.csv", convention=convention)
    assert path.read_text() == f"a,b\n{rows}\n"
    assert causal.read_graph(path, convention=convention) == graph
    path.write_text(",a,b\nb,{1}\na,{0}".format(*rows.split()))
    assert causal.read_graph(path, convention=convention) == graph


def test_networkx_reads_our_graphml_and_we_read_its(tmp_path):
    causal.write_graph(graph := GRAPHS[1], path := tmp_path / "graph.graphml")
    assert PDAG.from_networkx(nx.read_graphml(path)) == graph
    nx.write_graphml(graph.to_networkx(), path)
    assert causal.read_graph(path) == graph


@needs_data
def test_third_party_graphs():
    edges = {
        "M-bias.dagitty": 3,
        "Polzer_2012.dagitty": 69,
        "Sebastiani_2005.dagitty": 60,
        "Shrier_2008.dagitty": 19,
    }
    edges |= {"PAG1.tetrad.txt": 17, "tetrad_graph_linear_10.tetrad.txt": 27, "connected.dot": 16}
    edges |= {"insurance.dot": 45, "yed.graphml": 2}
    for path in (THIRD_PARTY / "formats").iterdir():
        if path.name in edges:
            assert len(causal.read_graph(path).edges) == edges[path.name], path.name
        else:
            with pytest.raises(causal.InputError, match="read_network"):
                causal.read_graph(path)
    assert len(causal.read_graph(THIRD_PARTY / "sachs" / "graph_17.csv").edges) == 17


def test_tetrads_knowledge_file(tmp_path):
    text = "/knowledge\naddtemporal\n\n3 e\n1*-  a b\n2 c\n\nforbiddirect\nc e\n\nrequiredirect\na c"
    (path := tmp_path / "known.txt").write_text(text)
    known = Knowledge([("a", "c")], map(tuple, ["ab", "ba", "ae", "be", "ce"]), [["a", "b"], "c", "e"])
    assert causal.read_knowledge(path) == known
    for name in ("again.txt", "again.yaml"):
        causal.write_knowledge(known, tmp_path / name)
        assert causal.read_knowledge(tmp_path / name) == known
    path.write_text(text.replace("forbiddirect", "forbidirect"))
    with pytest.raises(causal.InputError, match=r"line 8.*Did you mean 'forbiddirect'"):
        causal.read_knowledge(path)
