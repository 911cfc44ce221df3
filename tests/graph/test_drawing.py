import base64
import re
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pandas as pd
import pytest

import causal
from causal import DAG, PAG, PDAG
from tests import brute


def shapes(svg, kind):
    """The tags within each node or edge."""
    groups = (g for g in ElementTree.fromstring(svg).iterfind(".//{*}g") if g.get("class") == kind)
    return [[element.tag.rpartition("}")[2] for element in group] for group in groups]


def test_marks_targets_and_confidence_are_drawn():
    (edge,) = shapes(causal.draw(PAG(["a o-> b"])), "edge")
    assert {"ellipse", "polygon"} <= set(edge)
    assert b"#bfe3f7" in causal.draw(DAG(["a --> b"], targets=["a"]))
    chances = pd.DataFrame([[0, 0.3], [0.45, 0]], list("ab"), list("ab"))
    assert b"0.75<" in causal.draw(PDAG(["a --- b"]), confidence=chances)
    assert b"0.30<" in causal.draw(DAG(["a --> b"]), confidence={"a --> b": 0.3})
    with pytest.raises(causal.InputError, match="between 0 and 1"):
        causal.draw(DAG(["a --> b"]), confidence={"a --> b": 30})


def test_a_large_graph_is_drawn_whole():
    dag = causal.random_dag(300, 3, seed=0)
    svg = causal.draw(dag)
    assert (len(shapes(svg, "node")), len(shapes(svg, "edge"))) == (300, len(dag.edges))
    assert "300 nodes" in dag._repr_html_()


def test_things_show_themselves_in_a_notebook():
    result, posterior = causal.pc(brute.chain()), causal.exact_posterior(brute.chain())
    for thing, size in ((result, 3), (result.graph, 3), (posterior, 3), (causal.load_network("asia"), 8)):
        svg = base64.b64decode(re.search('base64,([^"]*)', thing._repr_html_())[1])
        assert len(shapes(svg, "node")) == size
    assert repr(result).startswith("<Result: 2 edges among 3 nodes")
    assert "a --- b  1.00" in str(posterior)


def test_a_picture_is_written_or_returned_but_never_floods_a_notebook(tmp_path):
    assert causal.draw(graph := DAG(["a --> b"]), tmp_path / "g.png") is None
    assert len(repr(causal.draw(graph))) < 50


def test_threads_may_draw_at_once():
    graphs = [causal.random_dag(12, 2, seed=seed) for seed in range(16)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(causal.draw, graphs)) == list(map(causal.draw, graphs))
