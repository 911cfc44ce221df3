"""What a search returns."""

from dataclasses import dataclass, field
from typing import Any

from causal.graph.findings import Finding
from causal.graph.graphs import DAG, PDAG


@dataclass(frozen=True, repr=False)
class Result(Finding):
    """
    Attributes:
        graph: The equivalence class that was found, under the data's targets and the knowledge.
        dag: The member that a search over DAGs ended on. Where `graph` has a line, its direction is
            arbitrary.
        score: The graph's score, its prior included, or None for a search by tests.
        options: The method and every option's value, with defaults filled in.
        notes: What a reader of the graph should know: dropped rows, caps, conflicts.
        evaluations: How many tests or local scores were computed.
    """

    graph: PDAG
    dag: DAG | None = None
    score: float | None = None
    options: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    evaluations: int = 0

    def single_graph(self, caller: str) -> PDAG:
        return self.graph

    def describe_options(self) -> str:
        return ", ".join(f"{key}={value}" for key, value in self.options.items() if value not in (None, ()))

    def __repr__(self) -> str:
        size = f"{len(self.graph.edges):,} edges among {len(self.graph.nodes):,} nodes"
        return f"<Result: {size}, {len(self.notes)} notes; {self.describe_options()}>"

    def _repr_html_(self) -> str:
        from causal.graph.io.drawing import as_html

        return as_html(self.graph, len(self.graph.nodes), [self.describe_options(), *self.notes])

    def __str__(self) -> str:
        from causal.graph.io.files import as_printed

        return "\n".join([*as_printed(self.graph), *(f"# {note}" for note in self.notes)])
