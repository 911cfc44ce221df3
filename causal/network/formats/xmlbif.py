"""XMLBIF, the XML form of the Bayesian Interchange Format."""

import re
from typing import Any, NamedTuple
from xml.parsers import expat
from xml.sax.saxutils import escape

from causal.base.errors import InputError
from causal.network.formats.declarations import UNDIRECTED, Declarations, fault, read_array
from causal.network.formats.tabulation import tabulated, warn_of_directions
from causal.network.network import Network

UNDIRECTED_PARENT = re.compile(rf"{UNDIRECTED}\s*=\s*(.*)", re.S)
# XML has no way to write most control characters, and its readers change a carriage return.
UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


class XmlElement(NamedTuple):
    line: int
    tag: str
    kind: str
    parts: list[str]
    children: list["XmlElement"]

    @property
    def text(self) -> str:
        return "".join(self.parts).strip()

    def every(self, *tags: str) -> list["XmlElement"]:
        return [child for child in self.children if child.tag in tags]

    def one(self, tag: str) -> "XmlElement":
        if len(found := self.every(tag)) != 1:
            raise fault(self.line, f"{self.tag} needs one {tag}, and has {len(found)}.")
        return found[0]


def read_tree(content: bytes) -> XmlElement:
    """Unlike ElementTree, expat tells each element's line."""
    parser, path = expat.ParserCreate(), [XmlElement(1, "the file", "", [], [])]

    def start(tag: str, attributes: dict[str, str]) -> None:
        element = XmlElement(parser.CurrentLineNumber, tag.upper(), attributes.get("TYPE", "nature"), [], [])
        path[-1].children.append(element)
        path.append(element)

    def refuse(*_: Any) -> None:
        raise fault(parser.CurrentLineNumber, "entities are not read.")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EntityDeclHandler = start, refuse
    parser.EndElementHandler = lambda _: path.pop()
    parser.CharacterDataHandler = lambda text: path[-1].parts.append(text)
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        raise fault(error.lineno, f"{expat.ErrorString(error.code)}.") from None
    except InputError:
        raise
    except (LookupError, ValueError) as error:  # from the encoding that the first line names
        raise fault(1, f"{error}.") from None
    return path[0]


def read(content: bytes) -> Network:
    network, found = read_tree(content).one("BIF").one("NETWORK"), Declarations()
    for variable in network.every("VARIABLE"):
        if variable.kind.lower() in ("decision", "utility"):
            raise fault(variable.line, f"a {variable.kind} node belongs to an influence diagram.")
        name = variable.one("NAME").text
        found.declare(variable.line, name, [state.text for state in variable.every("OUTCOME")])
        marks = (UNDIRECTED_PARENT.fullmatch(entry.text) for entry in variable.every("PROPERTY"))
        found.undirected += [(variable.line, mark[1], name) for mark in marks if mark]
    for family in network.every("DEFINITION"):
        child, parents = family.one("FOR").text, [parent.text for parent in family.every("GIVEN")]
        shape, table = found.shape(family.line, child, parents), family.one("TABLE")
        found.add(table.line, child, parents, read_array(table.line, table.text, shape))
    return found.network()


def write(network: Network) -> str:
    nodes = tabulated(network, "XMLBIF")
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', '<BIF VERSION="0.3">', "<NETWORK>"]
    lines.append("<NAME>unknown</NAME>")
    for name, node in nodes.items():
        lines += ['<VARIABLE TYPE="nature">', element("NAME", name)]
        lines += [element("OUTCOME", state) for state in node.states]
        lines += [element("PROPERTY", f"{UNDIRECTED} = {parent}".rstrip()) for parent in node.undirected]
        lines.append("</VARIABLE>")
    for name, node in nodes.items():
        lines += ["<DEFINITION>", element("FOR", name)]
        lines += [element("GIVEN", parent) for parent in node.parents]
        lines.append("  <TABLE>")
        lines += [f"    {' '.join(map(repr, row))}" for row in node.rows.tolist()]
        lines += ["  </TABLE>", "</DEFINITION>"]
    warn_of_directions(network, "XMLBIF")
    return "\n".join([*lines, "</NETWORK>", "</BIF>", ""])


def element(tag: str, text: str) -> str:
    if text != text.strip() or UNWRITABLE.search(text):
        raise InputError(f"XMLBIF can't hold the name {text!r}. Write JSON.")
    return f"  <{tag}>{escape(text)}</{tag}>"
