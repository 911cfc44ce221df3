"""The paper's Example 1."""

import itertools

import causal

GRAPH = causal.PDAG([f"{a} --- {b}" for a, b in ("12", "13", "23", "24", "34", "45")])


def intervene(target: int) -> dict[str, float]:
    figures = causal.rank_targets(GRAPH).set_index("targets").to_dict("index")[(str(target),)]
    sizes = causal.split_class(GRAPH, [[target]]).sizes.elements()
    return figures | {f"part_{i}": size for i, size in enumerate(sizes, 1)}


def in_turn(targets: list[int]) -> dict[str, float]:
    return {"largest": causal.split_class(GRAPH, targets).largest}


def design() -> dict[str, float]:
    size = len(causal.design_experiments(GRAPH))
    sets = itertools.combinations(GRAPH.nodes, size)
    designs = sum(causal.split_class(GRAPH, targets).largest == 1 for targets in sets)
    return {"members": GRAPH.count_dags(), "experiments": size, "designs": designs}
