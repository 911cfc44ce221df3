"""XMLBIF, the XML form of the Bayesian Interchange Format."""

from typing import Any, NamedTuple
from xml.parsers import expat

from causal.base.errors import InputError
from causal.network.formats.declarations import Declarations, fault, read_array
from causal.network.network import Network


class Element(NamedTuple):
    line: int
    tag: str
    kind: str
    parts: list[str]
    children: list["Element"]

    @property
    def text(self) -> str:
        return "".join(self.parts).strip()

    def every(self, *tags: str) -> list["Element"]:
        return [child for child in self.children if child.tag in tags]

    def one(self, tag: str) -> "Element":
        if len(found := self.every(tag)) != 1:
            raise fault(self.line, f"{self.tag} needs one {tag}, and has {len(found)}.")
        return found[0]


def read_tree(content: bytes) -> Element:
    """Unlike ElementTree, expat tells each element's line."""
    parser, path = expat.ParserCreate(), [Element(1, "the file", "", [], [])]

    def start(tag: str, attributes: dict[str, str]) -> None:
        element = Element(parser.CurrentLineNumber, tag.upper(), attributes.get("TYPE", "nature"), [], [])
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
        found.declare(
            variable.line, variable.one("NAME").text, [state.text for state in variable.every("OUTCOME")]
        )
    for family in network.every("DEFINITION"):
        child, parents = family.one("FOR").text, [parent.text for parent in family.every("GIVEN")]
        shape, table = found.shape(family.line, child, parents), family.one("TABLE")
        found.add(table.line, child, parents, read_array(table.line, table.text, shape))
    return found.network()
