"""Errors for a user's mistakes, and the phrases of their messages."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A mistake in what the user gave. The message names the cause."""


class DataError(InputError):
    """A table that can't be read or used as it stands."""


class OptionError(InputError, TypeError):
    """An unknown option, or a value that an option can't take."""


def listing(items: Iterable[object], most: int = 12) -> str:
    """Join items for a message, cutting a long list short."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def unknown(kind: str, name: object, valid: Iterable[str]) -> str:
    """The message for an unknown name, with the nearest valid one."""
    by_folded = {choice.casefold(): choice for choice in valid}
    nearest = difflib.get_close_matches(str(name).casefold(), by_folded, n=1)
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    return f"Unknown {kind} {name!r}.{hint} The choices are: {listing(by_folded.values()) or 'none'}."
