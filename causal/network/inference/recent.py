"""A small memory of results."""

from collections.abc import Callable, Hashable
from typing import Any


class Recent:
    """Keeps the last few results."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.results: dict[Hashable, Any] = {}

    def get(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        if (result := self.results.get(key)) is None:
            result = compute()
            self.results = dict([*self.results.items(), (key, result)][-self.size :])
        return result
