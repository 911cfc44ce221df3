"""From a class to one of its DAGs (Dor and Tarsi 1992)."""

from causal.base.arrays import Array
from causal.graph.compiled.working import LINE, NONE, OUT, WorkingGraph, adjacent
from causal.kernels.jit import inner, kernel


@inner
def can_be_sink(graph: WorkingGraph, node: int) -> bool:
    """Among those flagged `seen`: it has no child, and all its edges can point at it with no new collider."""
    for a in adjacent(graph, node):
        if graph.seen[a] and graph.edge[node, a] == OUT:
            return False
    for a in adjacent(graph, node):
        if graph.seen[a] and graph.edge[node, a] == LINE:
            for b in adjacent(graph, node):
                if graph.seen[b] and b != a and graph.edge[a, b] == NONE:
                    return False
    return True


@inner
def peel_sinks(graph: WorkingGraph, nodes: Array, peeled: Array) -> int:
    """List the nodes in `peeled`, sinks first, for as long as one can be a sink. Returns how many.

    If all are peeled, pointing each undirected edge at its earlier end extends their subgraph to a DAG with
    the same v-structures. If not, there is no such DAG.
    """
    for node in nodes:
        graph.seen[node] = True
    done = count = 0
    for start in nodes:
        if graph.seen[start] and can_be_sink(graph, start):
            graph.seen[start] = False
            peeled[count] = start
            count += 1
        while done < count:  # only the neighbours of a peeled node can have become sinks
            for node in adjacent(graph, peeled[done]):
                if graph.seen[node] and can_be_sink(graph, node):
                    graph.seen[node] = False
                    peeled[count] = node
                    count += 1
            done += 1
    for node in nodes:
        graph.seen[node] = False
    return count


@kernel
def peel(graph: WorkingGraph, nodes: Array, peeled: Array) -> int:
    return peel_sinks(graph, nodes, peeled)
