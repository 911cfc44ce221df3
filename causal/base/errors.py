"""Errors for a user's mistakes, and the phrases of their messages."""

import difflib
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Self


class Setting(NamedTuple):
    """An option and a value for it, as a message advises them."""

    option: str
    value: Any

    def __str__(self) -> str:
        return f"{self.option}={self.value!r}"


class Message(str):
    """The text of an error or note, which keeps its settings apart, so that a command can spell them its way.

    Join with `Message(first, " ", second)`. An f-string or a `+` leaves plain text, in Python's spelling.
    """

    parts: tuple[str | Setting, ...]

    def __new__(cls, *parts: str | Setting) -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = tuple(
            inner for part in parts for inner in (part.parts if isinstance(part, Message) else [part])
        )
        return message

    def spelled(self, spell: Callable[[Setting], str]) -> str:
        return "".join(spell(part) if isinstance(part, Setting) else str(part) for part in self.parts)


class InputError(ValueError):
    """A mistake in what the user gave. The message names the cause, and is made of these parts."""

    def __init__(self, *parts: str | Setting) -> None:
        self.message = Message(*parts)
        super().__init__(str(self.message))


class DataError(InputError):
    """A table that can't be read or used as it stands."""


class OptionError(InputError, TypeError):
    """An unknown option, or a value that an option can't take."""


def listing(items: Iterable[object], most: int = 12, separator: str = ", ") -> str:
    """Join items for a message, cutting a long list short."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return separator.join(texts[:most]) + rest


def unknown(kind: str, name: object, valid: Iterable[str]) -> str:
    """The message for an unknown name, with the nearest valid one."""
    by_folded = {choice.casefold(): choice for choice in valid}
    nearest = difflib.get_close_matches(str(name).casefold(), by_folded, n=1)
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    return f"Unknown {kind} {name!r}.{hint} The choices are: {listing(by_folded.values()) or 'none'}."
