"""Other packages' searches. Each takes a DataFrame, and returns edges as (source, mark, target)."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

Edges = list[tuple[str, str, str]]
PAG_MARKS = {"partially_directed": "o->", "partially_undirected": "--o", "bidirected": "<->", "circle": "o-o"}


def andrey(frame: pd.DataFrame, method: str, **options: Any) -> Edges:
    import andrey

    warnings.simplefilter("ignore")
    if "targets" in frame:
        targets, frame = frame["targets"], frame.drop(columns="targets")
        options["interventions"] = targets.to_numpy(str)[:, None] == frame.columns.to_numpy(str)
    structure = getattr(andrey, method)(frame, **options).structure
    marks = {"directed": "-->"} | (PAG_MARKS if method == "fci" else {})
    return [(a, marks.get(kind, "---"), b) for a, b, kind in structure.oriented_edges()]


def causallearn(frame: pd.DataFrame, method: str, indep_test: str) -> Edges:
    from causallearn.search.ConstraintBased.PC import pc

    assert method == "pc"
    names, numbers = frame.columns, frame.apply(lambda cells: getattr(cells.array, "codes", cells))
    matrix = pc(numbers.to_numpy(float), 0.01, indep_test, show_progress=False).G.graph
    arrows = (matrix == -1) & (matrix.T == 1)
    lines = np.triu((matrix != 0) & (matrix == matrix.T))
    return [(names[a], "-->" if arrows[a, b] else "---", names[b]) for a, b in np.argwhere(arrows | lines)]


def flopsearch(frame: pd.DataFrame, restarts: int) -> Edges:
    import flopsearch

    matrix, names = flopsearch.flop(frame.to_numpy(), 2.0, restarts=restarts), frame.columns
    return [(names[a], "-->" if matrix[a, b] == 1 else "---", names[b]) for a, b in np.argwhere(matrix)]


def pyagrum(frame: pd.DataFrame, method: str) -> Edges:
    import pyagrum

    learner = pyagrum.BNLearner(frame)
    learner.setNumberOfThreads(pyagrum.getNumberOfLogicalProcessors())
    if method == "pc":
        learner.usePC().useG2Test().setPCAlpha(0.01)
    elif method == "miic":
        learner.useMIIC()
    else:
        learner.useLocalSearchWithTabuList() if method == "tabu" else learner.useGreedyHillClimbing()
        learner.useScoreBDeu().useNoPrior()
    graph = learner.learnPDAG() if method in ("pc", "miic") else learner.learnDAG()
    name = learner.nameFromId
    lines = graph.edges() if method in ("pc", "miic") else ()
    return [
        (name(a), mark, name(b)) for mark, pairs in (("-->", graph.arcs()), ("---", lines)) for a, b in pairs
    ]


def pgmpy(frame: pd.DataFrame, method: str) -> Edges:
    from pgmpy.estimators import TreeSearch

    warnings.simplefilter("ignore")
    tree = TreeSearch(frame).estimate(method.replace("_", "-"), show_progress=False)
    return [(a, "---", b) for a, b in tree.edges]
