"""Pictures in plate notation."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import pygraphviz

from causal.graph.paths import reachable
from causal.graph.picture import as_label, render, uses_graphviz
from causal.network.plates.notation import IndexedName, Plate

MOST_IN_ROWS = 60  # variables; more stand in columns, where names take less room


@uses_graphviz
def draw_plates(
    plates: Mapping[str, Plate],
    indices: Mapping[str, tuple[str, ...]],
    edges: Iterable[tuple[str, IndexedName]],
    observed: Collection[str],
    path: str | Path | None,
) -> bytes | None:
    """Plates nest, the fullest outside. Graphviz can't overlap boxes, so crossing plates are split."""
    outer = {name: [other for other in plate.columns if other in plates] for name, plate in plates.items()}
    within = {stem: reachable(outer, own) for stem, own in indices.items()}
    fullness = Counter(plate for own in within.values() for plate in own)
    picture = pygraphviz.AGraph(directed=True, bgcolor="white", pad=0.1, fontname="Helvetica", fontsize=11)
    picture.edge_attr.update(arrowsize=0.8, fontname="Helvetica", fontsize=10)
    if len(within) > MOST_IN_ROWS:
        picture.graph_attr.update(rankdir="LR", nodesep=0.05, ranksep=len(within) ** 0.5 / 6)
    number = {stem: i for i, stem in enumerate(within)}
    picture.node_attr.update(shape="ellipse", style="filled", fillcolor="white", fontname="Helvetica")
    boxes: dict[tuple[str, ...], pygraphviz.AGraph] = {(): picture}
    for stem, own in within.items():
        nest = sorted(own, key=lambda plate: (-fullness[plate], len(reachable(outer, [plate])), plate))
        for depth, plate in enumerate(nest, 1):
            if (key := tuple(nest[:depth])) not in boxes:
                label = as_label(f"{plate} ({len(plates[plate].labels):,})")
                style = {"label": label, "labeljust": "r", "labelloc": "b"}
                boxes[key] = boxes[key[:-1]].add_subgraph(name=f"cluster{len(boxes)}", **style)
        shade = {"fillcolor": "#cccccc"} if stem in observed else {}
        boxes[tuple(nest)].add_node(number[stem], label=as_label(stem), **shade)
    routes: dict[tuple[int, int], list[str]] = {}
    for stem, parent in edges:
        routes.setdefault((number[parent.stem], number[stem]), []).extend(
            i for i in parent.indices if i not in plates
        )
    for (a, b), steps in routes.items():
        picture.add_edge(a, b, label=as_label(" " + ", ".join(steps)) if steps else "")
    return render(picture, path)
