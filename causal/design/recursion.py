"""Memoised recursion that may go thousands of calls deep, as it does along an undirected path."""

from collections.abc import Callable, Generator
from typing import TypeVar

Subproblem = TypeVar("Subproblem")
Solution = TypeVar("Solution")


def solve(
    steps: Callable[[Subproblem], Generator[Subproblem, Solution, Solution]],
    root: Subproblem,
    known: dict[Subproblem, Solution],
) -> Solution:
    """`steps` yields a subproblem to get its answer. `known` lists each problem after its subproblems."""
    stack = [] if root in known else [(root, steps(root))]
    answer = None
    while stack:
        try:
            problem = next(stack[-1][1]) if answer is None else stack[-1][1].send(answer)
        except StopIteration as finished:
            answer = known[stack.pop()[0]] = finished.value
        else:
            if (answer := known.get(problem)) is None:
                stack.append((problem, steps(problem)))
    return known[root]
