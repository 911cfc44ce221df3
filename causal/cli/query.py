"""`causal query`: questions to a Bayesian network."""

import csv
import sys
from pathlib import Path
from typing import Any

import causal
from causal.base.checks import require_known
from causal.base.errors import OptionError
from causal.cli.options import Flag, Repeated, print_json


def query(
    network: str,
    /,
    *variables: str,
    given: Repeated = (),
    do: Repeated = (),
    method: str = "exact",
    draws: int | None = None,
    seed: int | None = None,
    most_probable: Flag = False,
    json: Flag = False,
) -> None:
    """Print the distributions of a network's variables, as tab-separated lines.

    Args:
        network: A BIF, XMLBIF, Hugin or JSON file, or the name of a standard network such as asia.
        variables: By default, all that are neither given nor set.
        given: VARIABLE=VALUE, which was seen. Repeat it for more.
        do: VARIABLE=VALUE, which was set. Repeat it for more.
        method: exact, or for estimates with standard errors, likelihood_weighting or gibbs.
        draws: How many an estimate takes.
        seed: Of the draws.
        most_probable: Print the variables' jointly most probable values instead.
        json: Print the lines as a JSON list.
    """
    require_known("method", [method], ("exact", "likelihood_weighting", "gibbs"))
    sampling = {name: value for name, value in (("draws", draws), ("seed", seed)) if value is not None}
    if method == "exact" and sampling:
        raise OptionError("--draws and --seed need --method likelihood_weighting or gibbs.")
    if method != "exact" and most_probable:
        raise OptionError("--most-probable needs the method exact.")
    is_file = Path(network).suffix or Path(network).is_file()
    model = causal.read_network(network) if is_file else causal.load_network(network)
    for note in model.notes:
        print(note, file=sys.stderr)
    seen, settings = parse_pairs(model, given), parse_pairs(model, do)
    names = list(dict.fromkeys(variables)) or [n for n in model.cpds if n not in seen and n not in settings]
    rows: list[tuple[Any, ...]]
    if most_probable:
        rows = [("variable", "value"), *model.most_probable(seen, do=settings, variables=names).items()]
    elif method == "exact":
        found = (
            {n: model.query(n, seen, do=settings) for n in names}
            if variables
            else model.marginals(seen, do=settings)
        )
        rows = [("variable", "state", "value"), *((n, *item) for n in names for item in found[n].items())]
    else:
        table = model.estimate(names, seen, do=settings, method=method, **sampling)
        rows = [
            ("variable", "state", "value", "standard_error"),
            *((*key, *rest) for key, *rest in table.itertuples()),
        ]
    if json:
        return print_json([dict(zip(rows[0], row, strict=True)) for row in rows[1:]])
    writer = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
    writer.writerows([f"{cell:.6g}" if isinstance(cell, float) else cell for cell in row] for row in rows)
    sys.stdout.flush()


def parse_pairs(network: "causal.Network", pairs: tuple[str, ...]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for pair in pairs:
        cuts = [i for i, letter in enumerate(pair) if letter == "="]  # a name or a state may hold one too
        if not cuts:
            raise OptionError(f"Expected VARIABLE=VALUE, not {pair!r}.")
        cut = next((i for i in cuts if pair[:i] in network.cpds), cuts[0])
        (name,), text = network.known(pair[:cut].strip()), pair[cut + 1 :]
        if name in values:
            raise OptionError(f"{name!r} has two values.")
        try:
            values[name] = text if name in network.states else float(text)
        except ValueError:
            raise OptionError(f"{name!r} is continuous, so it needs a number, not {text!r}.") from None
    return values
