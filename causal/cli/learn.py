"""`causal learn`: from a table to a graph."""

import inspect
import re
import shlex
import sys
from json import dumps
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import causal
from causal.checks import InputError, OptionError, require_known
from causal.cli.experiments import Flag
from causal.search import METHODS

SUGGESTION = re.compile(r"([Ss]et )?(?<![\w(])([a-z_]+)=('[^']*'|\['.*?'\]|False)")


def learn(
    table: Path,
    /,
    *,
    method: str = "learn",
    targets: str | None = None,
    knowledge: Path | None = None,
    settings: Annotated[tuple[str, ...], Parameter(name="--set", negative=(), show_default=False)] = (),
    output: Annotated[
        tuple[Path, ...], Parameter(name=["--output", "-o"], negative=(), show_default=False)
    ] = (),
    json: Flag = False,
) -> None:
    """Learn a causal graph from a table, and print one edge a line.

    `a --> b` says that a causes b, and `a --- b` that the data don't settle the direction. For a page with
    a picture, add `-o report.html`.

    Args:
        table: A table with a header: delimited text, a spreadsheet, Parquet, .npy or a covariance file.
        method: learn (the best default for the table), pc, fci (which allows for hidden causes), ges, xges,
            order_search, hill_climb, k2, chow_liu or exact_search.
        targets: The column that names each row's intervention targets, joined by + and empty for none.
        knowledge: Tetrad's knowledge file, or YAML with any of required, forbidden and tiers.
        settings: KEY=VALUE, an option of the method or of the table, with its value in YAML. Repeat it for
            more, as in --set alpha=0.001 --set exclude=remarks --set score.penalty=2.
        output: Also write a page (.html), a picture (.svg, .png, .pdf) or the graph (.json, .txt, .csv, .dot,
            .graphml, .dagitty, .tetrad.txt). Repeat it for more.
        json: Print the graph, the column types, the options and the notes as one JSON object.
    """
    require_known("method", [method], METHODS)
    search = METHODS[method]
    of_table = {*option_names(causal.read_data), *option_names(causal.Data)}
    options = parse_settings(settings)
    require_known(f"option of {method} or the table", options, sorted({*of_table, *option_names(search)}))
    if targets is not None:
        options["targets"] = targets
    if knowledge is not None:
        options["knowledge"] = causal.read_knowledge(knowledge)
    for path in output:
        require_writable(path, [table, knowledge])
    data = causal.read_data(table, **{key: options.pop(key) for key in of_table & options.keys()})
    print(f"Read {data.rows:,} rows: {data.describe_types()}.", file=sys.stderr)
    result = search(data, **options)
    notes = list(map(as_settings, result.notes))
    found = f"Found {len(result.graph.edges):,} edges with {result.describe_options()}."
    print(*notes, found, sep="\n", file=sys.stderr)
    try:
        sys.stdout.writelines(
            [as_json(data, result)] if json else (f"{edge}\n" for edge in result.graph.edges)
        )
        sys.stdout.flush()
    finally:
        for path in output:
            write(path, table.name, data, result, notes)


def write(path: Path, title: str, data: Any, result: Any, notes: list[str]) -> None:
    if path.suffix.lower() in (".html", ".htm"):
        from causal.cli.page import page

        path.write_text(page(title, data, result, notes), encoding="utf-8")
    elif path.suffix.lower() in (".svg", ".png", ".pdf"):
        causal.draw(result.graph, path)
    else:
        causal.write_graph(result.graph, path)


def as_json(data: Any, result: Any) -> str:
    """A graph file with more keys."""
    from causal.graph.files import to_record

    more = {"rows": data.rows, "types": data.types, "score": result.score, "options": result.options}
    return dumps(to_record(result.graph) | more | {"notes": result.notes}, default=str) + "\n"


def as_settings(message: str) -> str:
    """The options that a message suggests, as they are typed on the command line."""

    def as_typed(match: re.Match[str]) -> str:
        verb = {"set ": "add ", "Set ": "Add "}.get(match[1], "")
        value = re.sub(r"'([^\W\d][\w ()./-]*|\?)'", r"\1", match[3])
        return f"{verb}--set {shlex.quote(f'{match[2]}={value}')}"

    return SUGGESTION.sub(as_typed, message)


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
