"""Reading and writing a graph, in the format that its file calls for."""

import importlib
import inspect
import re
from pathlib import Path

from causal.base.checks import require_known
from causal.base.errors import InputError, OptionError, listing
from causal.base.files import write_file
from causal.graph.graphs import Graph
from causal.graph.io.formats import NAMES

FORMATS = {name: importlib.import_module(f"causal.graph.io.formats.{name}") for name in NAMES}
COMMENTS = re.compile(r"\A(\s+|(#|//|%)[^\n]*|/\*.*?\*/)*+", re.S)
NETWORK_OPENING = r"(<[?!].*)?<BIF\b|(network\b[^{\n]*|net|class \w+)\s*\{"
NETWORK = "This is a network, with probabilities. read_network(path).dag is its graph."


class NetworkFileError(InputError):
    """A network's file, where a graph's was expected."""


def read_graph(path: str | Path, *, format: str | None = None, convention: str | None = None) -> Graph:
    """Read a graph: a `DAG` if all its edges are arrows, a `PDAG` if the rest are lines, and else a `PAG`.

    Args:
        path: The file.
        format: "text", "json", "tetrad", "dot", "graphml", "dagitty", "bnlearn" or "csv". By default, the
            one that the file starts like.
        convention: What the entries mean, if it is a matrix in CSV; see `from_matrix`.
    """
    require_known("format", [format or "text"], FORMATS)
    try:
        if Path(path).name.lower().endswith((".bif.gz", ".net.gz", "bifxml.gz", ".xmlbif.gz")):
            raise NetworkFileError(NETWORK)
        text = Path(path).read_text(encoding="utf-8-sig")
        format = format or format_by_opening(text) or format_by_name(path, convention)
        return FORMATS[format].read(text, **options_of(format, convention))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text.") from None
    except (InputError, RecursionError) as error:
        kind = type(error) if isinstance(error, InputError) else InputError
        raise kind(f"{path}: {error}") from None


def write_graph(
    graph: Graph, path: str | Path, *, format: str | None = None, convention: str | None = None
) -> None:
    """Write a graph. A format that would lose or change any of its nodes or edges is refused.

    Args:
        graph: The graph.
        path: The file. It may end in .json, .tetrad.txt, .dot, .graphml, .dagitty, .bnlearn or .csv, and any
            other name gets edge text. Only JSON keeps the targets and the knowledge.
        format: As in `read_graph`, in place of what the name says.
        convention: Write a matrix in CSV, with this meaning; see `from_matrix`.
    """
    if not isinstance(graph, Graph):
        raise InputError(f"write_graph takes a graph, such as result.graph, not a {type(graph).__name__}.")
    format = format or format_by_name(path, convention)
    require_known("format", [format], FORMATS)
    options = options_of(format, convention)
    if convention and not options:
        raise OptionError(f"The format {format!r} holds no matrix, so it takes no convention.")
    text = FORMATS[format].write(graph, **options)
    try:
        survives = FORMATS[format].read(text, **options) == graph
    except InputError:
        survives = False
    if not survives:
        odd = listing((repr(node) for node in graph.nodes if not re.fullmatch(r"[\w.]+", node)), 3)
        raise InputError(f"The format {format!r} can't hold such names as {odd}. Use JSON or edge text.")
    write_file(path, text)


def format_by_opening(text: str) -> str | None:
    start = COMMENTS.sub("", text, count=1)
    if re.match(NETWORK_OPENING, start, re.S):
        raise NetworkFileError(NETWORK)
    return next((name for name, module in FORMATS.items() if re.match(module.OPENING, start, re.S)), None)


def format_by_name(path: str | Path, convention: str | None) -> str:
    """A matrix is in CSV under any name."""
    suffix = Path(Path(path).name.lower().removesuffix(".txt")).suffix
    fitting = (name for name, module in FORMATS.items() if suffix in module.SUFFIXES)
    return "csv" if convention else next(fitting, "text")


def options_of(format: str, convention: str | None) -> dict[str, str]:
    """The convention, for a format that can hold a matrix."""
    takes_one = "convention" in inspect.signature(FORMATS[format].read).parameters
    return {"convention": convention} if convention and takes_one else {}
