"""Whatever takes a graph also takes what a search, a bootstrap or a sampler found."""

from abc import ABC, abstractmethod
from typing import Any, TypeVar

from causal.base.errors import OptionError
from causal.graph.base import Graph
from causal.graph.graphs import PDAG
from causal.graph.pag import PAG

G = TypeVar("G", bound=Graph)


class Finding(ABC):
    """What a `Result`, a `Bootstrap` and a `Posterior` have in common."""

    notes: tuple[str, ...]

    @abstractmethod
    def single_graph(self, caller: str) -> Graph:
        """The graph that stands for this finding. If none does, an error tells the caller's user what to
        pass."""


def as_graph(given: Any, caller: str, kinds: tuple[type[G], ...]) -> G:
    """A graph of one of these kinds, given as such or as a finding."""
    graph = given.single_graph(caller) if isinstance(given, Finding) else given
    if not isinstance(graph, kinds):
        wanted = " or ".join(f"a {'graph' if kind is Graph else kind.__name__}" for kind in kinds)
        raise OptionError(f"{caller} takes {wanted}, or a Result with one, not a {type(graph).__name__}.")
    return graph


def notes_of(given: Any) -> tuple[str, ...]:
    """What anything that is computed from a finding should repeat."""
    return given.notes if isinstance(given, Finding) else ()


def stands_for_a_dag(graph: Graph) -> bool:
    """False where a search's tests contradict each other, so that its graph has no member."""
    if isinstance(graph, PAG):
        return graph.is_valid
    return not isinstance(graph, PDAG) or graph.is_extendable
