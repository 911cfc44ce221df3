"""Network files."""

import gzip
import warnings
import zlib
from collections.abc import Callable, Collection
from pathlib import Path

from causal.checks import InputError, require_known
from causal.network.bif import format_bif, parse_bif
from causal.network.hugin import parse_hugin
from causal.network.network import Network
from causal.network.records import format_json, parse_json
from causal.network.xmlbif import parse_xmlbif

MOST_BYTES = 1 << 28


def of_text(parse: Callable[[str], Network]) -> Callable[[bytes], Network]:
    return lambda content: parse(content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n"))


PARSERS = {
    ".bif": of_text(parse_bif),
    ".net": of_text(parse_hugin),
    ".json": of_text(parse_json),
    **dict.fromkeys((".xmlbif", ".bifxml", ".xml"), parse_xmlbif),
}
WRITERS = {".bif": format_bif, ".json": format_json}


def kind_of(path: str | Path, kinds: Collection[str]) -> tuple[str, bool]:
    """The file's suffix, and whether .gz follows it."""
    name = Path(path).name.lower()
    require_known("kind of network file", [suffix := Path(name.removesuffix(".gz")).suffix], kinds)
    return suffix, name.endswith(".gz")


def read_network(path: str | Path) -> Network:
    """Read BIF (.bif), XMLBIF (.xmlbif, .bifxml, .xml), Hugin (.net) or JSON. Any may be gzipped."""
    try:
        suffix, is_zipped = kind_of(path, PARSERS)
        with gzip.open(path) if is_zipped else open(path, "rb") as file:
            if len(content := file.read(MOST_BYTES + 1)) > MOST_BYTES:
                raise InputError(f"it is past the limit of {MOST_BYTES >> 20} MB.")
        return PARSERS[suffix](content)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}: line {line}: this is not UTF-8 text.") from None
    except (InputError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {error}") from None


def write_network(network: Network, path: str | Path) -> None:
    """Write any network as .json, or a discrete one as .bif. A further .gz compresses it."""
    suffix, is_zipped = kind_of(path, WRITERS)
    if not isinstance(network, Network):
        raise InputError(f"write_network takes a network and then a path, not a {type(network).__name__}.")
    content = WRITERS[suffix](network).encode()
    if suffix == ".bif" and network.equivalence is not None:
        warnings.warn(
            "BIF has no undirected edges, so they got arbitrary directions. JSON keeps them.", stacklevel=2
        )
    Path(path).write_bytes(gzip.compress(content, 6, mtime=0) if is_zipped else content)
