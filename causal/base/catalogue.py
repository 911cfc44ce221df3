"""The things of one kind that users can name."""

import pkgutil
from collections.abc import Iterator, Mapping
from typing import TypeVar

T = TypeVar("T")


class Catalogue(Mapping[str, T]):
    """Each name's place in a package, as "module:attribute". Nothing is imported until it is asked for."""

    def __init__(self, package: str, **places: str) -> None:
        self.package, self.places = package, places

    def __getitem__(self, name: str) -> T:
        return pkgutil.resolve_name(f"{self.package}.{self.places[name]}")

    def __contains__(self, name: object) -> bool:
        return name in self.places

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)
