"""Digests of everything that a result depends on."""

import functools
import hashlib
import importlib.util
import json
import platform
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

LIBRARIES = ("cliquepicking", "gadjid", "networkx", "numba", "numpy", "pandas", "scipy")


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def seed_from(*values: Any) -> int:
    """It has 31 bits, since R and Java take no more."""
    return int(digest(*values)[:8], 16) >> 1


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def source_digest(location: Path) -> str:
    """Of a module's file, or of all code in a package's folder."""
    if location.is_file():
        return file_digest(location)
    code = (path for path in location.rglob("*") if path.suffix in (".py", ".so", ".pyd"))
    return digest({path.relative_to(location).as_posix(): file_digest(path) for path in code})


def own_versions() -> dict[str, str]:
    """Our source, and the libraries that can change its results."""
    versions = {"python": platform.python_version(), "causal": source_digest(Path(__file__).parents[1])}
    return versions | {library: metadata.version(library) for library in LIBRARIES}


def module_versions(modules: Iterable[str]) -> dict[str, str]:
    """Each top-level module's release or, if it is not an ordinary install, a digest of its code."""
    distributions = functools.cache(metadata.packages_distributions)
    versions = {}
    for module in sorted(modules):
        if (spec := importlib.util.find_spec(module)) is None:
            versions[module] = "not installed"
            continue
        locations = [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]
        installed = all(place.parent.name in ("site-packages", "dist-packages") for place in locations)
        if installed and (names := distributions().get(module)):
            versions[module] = ", ".join(f"{name} {metadata.version(name)}" for name in sorted(set(names)))
        else:
            versions[module] = digest(*map(source_digest, locations))
    return versions
