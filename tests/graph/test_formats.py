import os
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

import causal
from causal import DAG, PAG, PDAG, Knowledge

SUFFIXES = [".txt", ".json", ".tetrad.txt", ".dot", ".gml", ".graphml", ".dagitty", ".csv"]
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
        ("g.csv", "from,to,weight\na,b,-0.5\nb,a,0\n", ["a --> b"]),
        ("g", 'dag { graph [bb="0,0,1,1"] a -> b }', ["a --> b"]),
        (
            "g",
            'Version 1\ngraph [ node [id 0 name "a"] node [id 1 name "b"] edge [source 0 target 1] ]',
            ["a --- b"],
        ),
        (
            "g",
            "Graph Nodes:\nage;blood;blood pressure\n\nGraph Edges:\n1. age --> blood pressure dd nl\n"
            "2. blood pressure --> blood [no edge]:0.1000\n3. age ... blood [no edge]:0.9000\n",
            ["age --> blood pressure", "blood pressure --> blood"],
        ),
    ],
)
def test_files_as_others_write_them(tmp_path, name, text, edges):
    (tmp_path / name).write_bytes(text.encode())
    assert causal.read_graph(tmp_path / name) == PAG(edges)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g", "[A][B|C]", "Unknown node 'C'"),
        ("g", "dag { a -> b b -> a }", "directed cycle"),
        ("g.txt", "", "holds no graph"),
        ("g.csv", "\n", "holds no graph"),
        ("g.txt", "# a --> b\n", "holds no graph"),
        ("g.txt", "a b\n0 1\n0 0\n", "convention="),
        ("g.txt", "a --> b\n# causal-graph: {", "not valid JSON"),
        ("g.txt", 'a --> b\n# causal-graph: {"target": []}', "Did you mean 'targets'"),
        ("g.gml", "graph [ node 1 ]", "not valid GML"),
        pytest.param("g", "digraph { a -> b " + "{" * 100_000 + "}" * 100_001, "nested", id="deep DOT"),
        pytest.param("g", "dag " + "{" * 100_000 + "}" * 100_000, "nested", id="deep dagitty"),
        pytest.param("g", "a" + " " * 200_000 + "b", "as an edge", id="long edge"),
        pytest.param("g", "[a]" + " " * 200_000 + "b", "as an edge", id="long model string"),
        pytest.param(
            "g", f"Graph Nodes:\na\nGraph Edges:\na{' ' * 200_000}b", "as an edge", id="long Tetrad"
        ),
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
        "M-bias.dagitty": 5,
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
    known = Knowledge(
        [("a", "c")], map(tuple, ["ae", "be", "ce"]), [["a", "b"], "c", "e"], forbidden_within=[["a", "b"]]
    )
    assert causal.read_knowledge(path) == known
    for name in ("again.txt", "again.yaml"):
        causal.write_knowledge(known, tmp_path / name)
        assert causal.read_knowledge(tmp_path / name) == known
    path.write_text(text.replace("forbiddirect", "forbidirect"))
    with pytest.raises(causal.InputError, match=r"line 8.*Did you mean 'forbiddirect'"):
        causal.read_knowledge(path)


KNOWN = Knowledge(
    required=["a --> b"],
    tiers=[["a", "x-y--z"], "b"],
    adjacent=[("b", "c")],
    exogenous="a",
    forbidden_within=[["a", "x-y--z"], ["a", "c"]],
)
KNOWING = [
    DAG(["c --> b", "b --> a"]).essential_graph(targets=["b"]),
    PDAG(["a --> b", "b --> c"], ["a", "b", "c", "x-y--z"], knowledge=KNOWN),
    DAG(["h --> a", "a --> s"], hidden="h", selected="s"),
    PAG(["a --> b"], list("abc")),
    PDAG(["a --> b"]),
]


def everything(graph):
    return graph, type(graph), graph.targets, graph.knowledge, graph.hidden, graph.selected


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".tsv"])
@pytest.mark.parametrize("graph", KNOWING)
def test_a_file_keeps_what_its_graph_knows(tmp_path, graph, suffix):
    causal.write_graph(causal.Result(graph), path := tmp_path / f"graph{suffix}")
    assert everything(causal.read_graph(path)) == everything(graph)


@pytest.mark.parametrize("graph", [*KNOWING, DAG([], ["a", "b"])])
def test_a_printed_result_reads_back_whole(tmp_path, graph):
    (path := tmp_path / "printed").write_text(str(causal.Result(graph, notes=("A note.",))))
    assert everything(causal.read_graph(path)) == everything(graph)


@pytest.mark.parametrize(("name", "convention"), [("g.bnlearn", None), ("g.csv", "pcalg_cpdag")])
def test_a_format_with_no_room_for_targets_is_refused(tmp_path, name, convention):
    with pytest.raises(causal.InputError, match=r"can't keep the graph's targets.*bare\(\)"):
        causal.write_graph(KNOWING[0], tmp_path / name, convention=convention)
    causal.write_graph(KNOWING[0].bare(), tmp_path / name, convention=convention)
    assert causal.read_graph(tmp_path / name, convention=convention) == KNOWING[0]


def test_other_tools_skip_the_record(tmp_path):
    graph = KNOWING[1]
    for suffix, read in ((".gml", nx.read_gml), (".graphml", nx.read_graphml)):
        causal.write_graph(graph, path := tmp_path / f"graph{suffix}")
        assert PDAG.from_networkx(read(path)) == graph
    causal.write_graph(graph, path := tmp_path / "graph.tsv")
    assert pd.read_csv(path, sep="\t")["from"].tolist() == ["a", "b", "x-y--z"]


def test_a_name_that_promises_another_format_is_refused(tmp_path):
    with pytest.raises(causal.InputError, match="draw writes pictures"):
        causal.write_graph(GRAPHS[0], tmp_path / "graph.png")


def test_a_table_of_strengths_is_read_as_its_consensus(tmp_path):
    rows = [
        "a,b,1,0.9",
        "b,a,1,0.1",
        "a,c,0,0",
        "c,a,0,0",
        "b,c,0.8,0.52",
        "c,b,0.8,0.48",
        "c,d,0.3,1",
        "d,c,0.3,0",
    ]
    (path := tmp_path / "strength.csv").write_text("\n".join(["from,to,strength,direction", *rows]))
    assert causal.read_graph(path) == PDAG(["a --> b", "b --- c"], list("abcd"))


def test_tetrads_marked_nodes_and_spaced_matrices(tmp_path):
    (path := tmp_path / "g.txt").write_text(
        "Graph Nodes:\n(L);A;[S]\n\nGraph Edges:\n1. L --> A\n2. A --> S\n"
    )
    graph = causal.read_graph(path)
    assert (graph.nodes, graph.hidden, graph.selected) == (("L", "A", "S"), ("L",), ("S",))
    path.write_text('"a" "b c" \n"a" 0 0 \n"b c"  1 0 \n')
    assert causal.read_graph(path, convention="pcalg_cpdag") == DAG([("a", "b c")])


@pytest.mark.parametrize("name", ["a\rb", "a\x85b", "a\u2028b", "a\nb", "\ufeffa"])
def test_no_file_changes_a_name_with_a_line_break(tmp_path, name):
    graph, known = DAG([(name, "c")]), Knowledge(required=[(name, "c")])
    trips = [(graph, suffix, causal.write_graph, causal.read_graph) for suffix in [*SUFFIXES, ".bnlearn"]]
    trips += [
        (known, suffix, causal.write_knowledge, causal.read_knowledge) for suffix in (".yaml", ".tet.txt")
    ]
    for thing, suffix, write, read in trips:
        try:
            write(thing, path := tmp_path / f"file{suffix}")
        except causal.InputError:
            assert suffix not in (".txt", ".json", ".yaml")
        else:
            assert read(path) == thing, suffix


@pytest.mark.parametrize("name", ["known.txt", "known.yaml"])
@pytest.mark.parametrize(
    "known", [KNOWN, Knowledge(forbidden=["x* --> x*"], tiers=["x*", "two words"], forbidden_within=["x*"])]
)
def test_all_knowledge_survives_a_file(tmp_path, name, known):
    causal.write_knowledge(known, tmp_path / name)
    assert causal.read_knowledge(tmp_path / name) == known


def test_tetrads_knowledge_may_have_wildcards_quotes_and_no_heading(tmp_path):
    (path := tmp_path / "known.txt").write_text('addtemporal\n1* X*\n2 "blood pressure"\nforbiddirect\nX* Y')
    assert causal.read_knowledge(path).resolved(["X1", "X2", "Y", "blood pressure"]) == Knowledge(
        forbidden=[("X1", "Y"), ("X2", "Y")],
        tiers=[["X1", "X2"], "blood pressure"],
        forbidden_within=[["X1", "X2"]],
    )


ALIASES = [f"&a{i} [{', '.join([f'*a{i - 1}'] * 9)}]" for i in range(1, 10)]


@pytest.mark.parametrize("key", ["tiers", "required", "exogenous", "forbidden_within"])
def test_knowledge_whose_aliases_multiply_is_refused(tmp_path, key):
    (path := tmp_path / "known.yaml").write_text(f"{key}: [&a0 [x, y], {', '.join(ALIASES)}]")
    with pytest.raises(causal.InputError, match=r"where a name belongs|as an edge"):
        causal.read_knowledge(path)


def test_deeply_nested_knowledge_is_refused(tmp_path):
    (path := tmp_path / "known.yaml").write_text("tiers: " + "[" * 1000 + "]" * 1000)
    with pytest.raises(causal.InputError, match="up to 8 levels"):
        causal.read_knowledge(path)
