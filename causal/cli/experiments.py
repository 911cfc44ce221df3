"""The commands that run experiment configs."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., int | None], ...] = ()
