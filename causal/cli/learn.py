"""`causal learn`: from a table to a graph."""

import inspect
import sys
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import causal
from causal.checks import InputError, OptionError, require_known
from causal.search import METHODS


def learn(
    table: Path,
    /,
    *,
    method: str = "learn",
    targets: str | None = None,
    knowledge: Path | None = None,
    settings: Annotated[tuple[str, ...], Parameter(name="--set", negative=(), show_default=False)] = (),
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
) -> None:
    """Learn a causal graph from a table, and print one edge a line.

    Args:
        table: A delimited text file with a header.
        method: learn (the best default for the table), pc, fci, ges, xges, order_search, hill_climb, k2,
            chow_liu or exact_search.
        targets: The column that names each row's intervention targets, joined by + and empty for none.
        knowledge: A YAML file with any of required, forbidden and tiers.
        settings: KEY=VALUE, an option of the method or of the table, with its value in YAML. Repeat it for
            more, as in --set alpha=0.001 --set intervention=perfect --set score.penalty=2.
        output: Also write the graph to this file: JSON if it ends in .json, or else edge text.
    """
    require_known("method", [method], METHODS)
    search = getattr(causal, method)
    of_table = {*option_names(causal.read_data), *option_names(causal.Data)}
    options = parse_settings(settings)
    require_known(f"option of {method} or the table", options, sorted({*of_table, *option_names(search)}))
    if targets is not None:
        options["targets"] = targets
    if knowledge is not None:
        options["knowledge"] = causal.read_knowledge(knowledge)
    if output is not None:
        require_writable(output, [table, knowledge])
    data = causal.read_data(table, **{key: options.pop(key) for key in of_table & options.keys()})
    print(f"Read {data.rows:,} rows: {data.describe_types()}.", file=sys.stderr)
    result = search(data, **options)
    used = ", ".join(f"{key}={value}" for key, value in result.options.items() if value not in (None, ()))
    for note in (*result.notes, f"Found {len(result.graph.edges):,} edges with {used}."):
        print(note, file=sys.stderr)
    if output is not None:
        causal.write_graph(result.graph, output)
    sys.stdout.writelines(f"{edge}\n" for edge in result.graph.edges)
    sys.stdout.flush()


def option_names(function: Any) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]


def parse_settings(settings: tuple[str, ...]) -> dict[str, Any]:
    """Options from KEY=VALUE texts. `score=bic score.penalty=2` means {"name": "bic", "penalty": 2}."""
    options: dict[str, Any] = {}
    for setting in sorted(settings, key=lambda setting: "." in setting.partition("=")[0]):
        path, equals, text = setting.partition("=")
        if not equals:
            raise OptionError(f"--set takes KEY=VALUE, not {setting!r}.")
        key, _, inner = path.strip().partition(".")
        if not inner:
            options[key] = parse_value(text)
        elif key not in options:
            raise OptionError(f"--set {path} needs --set {key}=NAME too.")
        else:
            outer = options[key] if isinstance(options[key], dict) else {"name": options[key]}
            options[key] = outer | {inner: parse_value(text)}
    return options


def parse_value(text: str) -> Any:
    from ruamel.yaml import YAML, YAMLError

    try:
        return text if len(text) == 1 and not text.isdigit() else YAML(typ="safe").load(text)
    except YAMLError:
        raise OptionError(f"Can't read the value {text!r} as YAML.") from None


def require_writable(output: Path, inputs: list[Path | None]) -> None:
    """Checked before the search, so that neither its result nor an input is lost."""
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"Can't write {output}: it must name a file in a folder that exists.")
    if output.exists() and any(path and path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"Won't write the graph over the input {output}.")
