"""Network files."""

import gzip
import importlib
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from causal.base.checks import require_known
from causal.base.errors import InputError
from causal.base.files import write_file
from causal.network.formats import MODULES
from causal.network.network import Network

MOST_BYTES = 1 << 28
FORMATS = {
    suffix: importlib.import_module(f"causal.network.formats.{name}") for suffix, name in MODULES.items()
}


def function_for(path: str | Path, verb: str) -> tuple[Callable[[Any], Any], bool]:
    """The `read` or `write` that the file's suffix calls for, and whether .gz follows that."""
    name, able = Path(path).name.lower(), [suffix for suffix in FORMATS if hasattr(FORMATS[suffix], verb)]
    require_known("kind of network file", [suffix := Path(name.removesuffix(".gz")).suffix], able)
    return getattr(FORMATS[suffix], verb), name.endswith(".gz")


def read_network(path: str | Path) -> Network:
    """Read BIF (.bif), XMLBIF (.xmlbif, .bifxml, .xml), Hugin (.net) or JSON. Any may be gzipped."""
    try:
        read, is_zipped = function_for(path, "read")
        with gzip.open(path) if is_zipped else open(path, "rb") as file:
            if len(content := file.read(MOST_BYTES + 1)) > MOST_BYTES:
                raise InputError(f"it is past the limit of {MOST_BYTES >> 20} MB.")
        return read(content)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}: line {line}: this is not UTF-8 text.") from None
    except (InputError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {error}") from None


def write_network(network: Network, path: str | Path) -> None:
    """Write any network as .json, or a discrete one as BIF or XMLBIF. A further .gz compresses it."""
    write, is_zipped = function_for(path, "write")
    if not isinstance(network, Network):
        raise InputError(f"write_network takes a network and then a path, not a {type(network).__name__}.")
    content = write(network).encode()
    write_file(path, gzip.compress(content, 6, mtime=0) if is_zipped else content)
