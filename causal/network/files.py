"""Network files."""

import gzip
import json
import zlib
from pathlib import Path

from causal.checks import InputError, require_known
from causal.network.bif import parse_bif
from causal.network.cpds import LinearGaussian
from causal.network.network import Network


def parse_gaussian(text: str) -> Network:
    """The JSON in which pgmpy keeps the Gaussian networks of Scutari's repository."""
    record, cpds = json.loads(text), {}
    try:
        for node in record["nodes"]:
            cpd = record["cpds"][node]
            weights = {parent: cpd["coefficients"][parent][0] for parent in cpd["parents"]}
            cpds[node] = LinearGaussian(weights, cpd["coefficients"]["(Intercept)"][0], cpd["variance"][0])
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"a Gaussian network needs nodes, and cpds with parents, coefficients and variance ({error!r})."
        ) from None
    return Network(cpds)


PARSERS = {".bif": parse_bif, ".json": parse_gaussian}


def read_network(path: str | Path) -> Network:
    """Read a discrete network from .bif, or a Gaussian one from .json. Either may be gzipped."""
    name = Path(path).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    try:
        require_known("kind of network file", [suffix], PARSERS)
        content = Path(path).read_bytes()
        text = (gzip.decompress(content) if name.endswith(".gz") else content).decode("utf-8-sig")
        return PARSERS[suffix](text)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text.") from None
    except (InputError, json.JSONDecodeError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {error}") from None
