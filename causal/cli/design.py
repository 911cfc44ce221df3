"""`causal design`: which experiments to make."""

import sys
from decimal import Decimal
from pathlib import Path
from typing import Any

import causal
from causal.base.checks import require_count
from causal.base.errors import OptionError
from causal.cli.compare import read
from causal.cli.options import Flag, Repeated, print_json


def design(
    graph: Path,
    /,
    *,
    by: str | None = None,
    max_targets: int = 1,
    exclude: Repeated = (),
    cost: Repeated = (),
    top: int | None = None,
    whole: Flag = False,
    essential: Flag = False,
    json: Flag = False,
) -> None:
    """List the best targets for the next experiment, or plan all experiments at once.

    Args:
        graph: A graph file, as `causal learn -o` writes it, or a posterior (.npz) from `causal sample -o`.
        by: entropy (the expected information; the default), worst_case (the share of DAGs that may remain)
            or, for a posterior, direction.
        max_targets: The most variables that one experiment may set.
        exclude: A variable that can't be set. Repeat it for more.
        cost: NAME=COST of setting a variable, by default 1. Repeat it for more.
        top: How many candidates to list, by default 20.
        whole: Print a smallest set of experiments that identifies the DAG, one a line.
        essential: The file holds a DAG: start from what observation alone would show of it.
        json: Print the candidates, or the experiments, as a JSON list.
    """
    from causal.base.tables import Display, to_text

    if whole and (by, top) != (None, None):
        raise OptionError("--by and --top are for a ranking, so leave out --whole.")
    require_count("--top", top := 20 if top is None else top, 1)
    known = read_belief(graph)
    if whole and isinstance(known, causal.Posterior):
        raise OptionError(
            f"--whole needs one graph, and {graph} holds a posterior. Leave it out for a ranking."
        )
    if essential and not isinstance(known, causal.DAG):
        raise OptionError(f"--essential needs a DAG, and {graph} holds a {type(known).__name__}.")
    known = known.essential_graph() if essential else known
    options: dict[str, Any] = {"max_targets": max_targets, "exclude": exclude, "costs": parse_costs(cost)}
    if whole:
        plan = causal.design_experiments(known, **options, partial=True)
        if json:
            print_json(list(plan))
        else:
            print("".join(f"{'+'.join(targets)}\n" for targets in plan), end="", flush=True)
        notes = [*plan.notes, f"Experiments: {len(plan):,}. Total cost: {plan.cost:g}."]
    else:
        ranking = causal.rank_targets(known, by=by or "entropy", **options)
        useful = ranking[ranking["entropy"] > 0]
        rows = [["+".join(targets), *map(figure, rest)] for targets, *rest in useful[:top].to_numpy()]
        notes = list(ranking.attrs["notes"])
        if isinstance(known, causal.PDAG):
            notes.append(f"DAGs in the class: {figure(known.count_dags())}.")
        if json:
            print_json(useful[:top].to_dict("records"))
        elif rows:
            print(to_text(Display(list(ranking.columns), rows, 1, [])), flush=True)
        if not rows:
            notes.append("No experiment on the variables that can be set would direct an edge.")
        if len(useful) > top:
            notes.append(f"These are the best {top:,} of {len(useful):,} candidates; --top shows more.")
    if isinstance(known, causal.DAG):
        notes.append("The graph is a DAG already. To plan for its equivalence class, add --essential.")
    print(*notes, sep="\n", file=sys.stderr)


def read_belief(path: Path) -> Any:
    """A graph, a network's DAG or a posterior."""
    return causal.read_posterior(path) if path.suffix.lower() == ".npz" else read(path, None)


def figure(value: float) -> str:
    if isinstance(value, float):
        return f"{value:.5g}"
    return f"{value:,}" if value < 10**12 else f"{Decimal(value):.3g}"  # a count may be too large for a float


def parse_costs(texts: tuple[str, ...]) -> dict[str, float]:
    try:
        return {name: float(cost) for name, cost in (text.rsplit("=", 1) for text in texts)}
    except ValueError:
        raise OptionError(f"--cost takes NAME=NUMBER, not {' '.join(texts)!r}.") from None
