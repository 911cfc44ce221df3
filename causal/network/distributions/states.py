"""The labels of discrete variables, and their positions."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from causal.base.checks import require_number
from causal.base.errors import InputError, listing
from causal.data.conditions import as_label

T = TypeVar("T")
States = Mapping[str, tuple[Any, ...]]

ON = {"1", "true", "t", "yes", "y", "on", "present", "positive"}
OFF = {"0", "false", "f", "no", "n", "off", "absent", "negative"}


def as_states(states: Iterable[Any]) -> tuple[Any, ...]:
    if not isinstance(states, Iterable):
        raise InputError(f"The states must be a list of labels, not {states!r}.")
    labels = tuple(state.item() if isinstance(state, np.generic) else state for state in states)
    if not labels:
        raise InputError("A discrete variable needs at least one state.")
    if len(set(labels)) < len(labels):
        raise InputError(f"A state is listed twice among {listing(labels)}.")
    return labels


def position(node: str, value: Any, states: tuple[Any, ...]) -> int:
    """A label also matches by its text, since files and tables don't agree on whether 1 is a number."""
    if not isinstance(value, (list, dict, np.ndarray, pd.Series, type(pd.NA))):
        if value in states:
            return states.index(value)
        alike = [i for i, state in enumerate(states) if as_text(state) == as_text(value)]
        if len(alike) == 1:
            return alike[0]
    raise InputError(f"{node!r} has no state {value!r}. Its states are {listing(map(repr, states))}.")


def encoded(node: str, value: Any, states: States) -> int | float:
    """A discrete variable's position among its states, or a continuous one's number."""
    if node in states:
        return position(node, value, states[node])
    require_number(f"The value of {node!r}", value, -math.inf)
    return float(value)


def categorical_types(states: States) -> dict[str, pd.CategoricalDtype]:
    """Variables with the same states share one, since they are slow to make."""
    texts = {node: repr(own) for node, own in states.items()}  # (0, 1) equals (False, True)
    distinct = {texts[node]: own for node, own in states.items()}
    dtypes = {text: pd.CategoricalDtype(pd.Index(own, tupleize_cols=False)) for text, own in distinct.items()}
    return {node: dtypes[text] for node, text in texts.items()}


def labelled(values: Mapping[str, Any], dtypes: Mapping[str, pd.CategoricalDtype]) -> pd.DataFrame:
    """A table of numbers and labels, from numbers and positions."""
    columns = dict(values)
    for node in columns.keys() & dtypes.keys():
        columns[node] = pd.Categorical.from_codes(values[node], dtype=dtypes[node], validate=False)
    return pd.DataFrame(columns, copy=not dtypes)  # a copy joins the numbers into one block


def as_text(label: Any) -> str:
    text = as_label(label)
    return text.lower() if text.lower() in ("true", "false") else text


def on_position(states: tuple[Any, ...]) -> int | None:
    """Which of two states means "on", if their labels say so."""
    words = [as_label(state).lower() for state in states]
    return next((i for i in (0, 1) if len(words) == 2 and words[i] in ON and words[1 - i] in OFF), None)


def by_configuration(entries: Mapping[Any, T], parents: Sequence[str], states: States) -> list[T]:
    """Entries that are keyed by the parents' states, listed with the last parent changing fastest."""
    placed = {}
    for key, entry in entries.items():
        labels = key if isinstance(key, tuple) else (key,)
        if len(labels) != len(parents):
            raise InputError(f"The key {key!r} needs a state for each parent: {listing(parents) or 'none'}.")
        placed[tuple(position(p, label, states[p]) for p, label in zip(parents, labels, strict=True))] = entry
    for index in itertools.product(*(range(len(states[parent])) for parent in parents)):
        if index not in placed:
            where = listing(f"{p} = {states[p][i]!r}" for p, i in zip(parents, index, strict=True))
            raise InputError(f"Nothing is given for {where}.")
    return [placed[index] for index in sorted(placed)]
