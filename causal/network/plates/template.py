"""Plates: a model that is written once, and unrolls to a network whose copies share their distributions."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causal.base.checks import as_names, require_count, require_known, suggests_options
from causal.base.errors import InputError, listing
from causal.base.memory import require_memory
from causal.base.seeds import generator
from causal.data.conditions import as_label
from causal.kernels.threads import Crew
from causal.network.distributions.conjugate import Normal
from causal.network.distributions.cpds import CPD, as_numbers
from causal.network.network import Network
from causal.network.plates.notation import BYTES_PER_COPY, IndexedName, Plate

if TYPE_CHECKING:  # SciPy's sparse solvers wait until a model is sampled
    from causal.network.plates.hierarchical import HierarchyDraws

SHIFT = re.compile(r"(.+?)\s*([-+])\s*(\d+)")

Place = Mapping[str, int]  # of a copy in each of its plates


class Template:
    """A model with repeated parts.

    Args:
        cpds: As for a network, but a name such as "x[i]" or "x[i, j]" stands for a copy for each member of
            those plates. A parent's index is one of them, one shifted as in "x[t-1]", or a column of a
            plate's table, as in "gene[mother]". Of a list of distributions, each copy takes the first whose
            parents exist.
        plates: For each, its size, its members' labels, or a DataFrame with a row for each member.
        untied: Variables whose copies `fit` estimates separately.
    """

    @suggests_options
    def __init__(
        self,
        cpds: Mapping[str, CPD | Sequence[CPD]],
        plates: Mapping[str, Any],
        *,
        untied: str | Iterable[str] = (),
    ) -> None:
        self.plates = {name: Plate(name, members) for name, members in plates.items()}
        self.indices: dict[str, tuple[str, ...]] = {}
        self.choices: dict[str, list[CPD]] = {}
        for text, given in cpds.items():
            stem, indices = IndexedName.parse(text)
            require_known("plate", indices, self.plates, InputError)
            choices = list(given) if isinstance(given, Sequence) else [given]
            if stem in self.indices or len(set(indices)) < len(indices):
                raise InputError(f"{text!r} repeats a variable or a plate.")
            if not all(isinstance(cpd, CPD) for cpd in choices) or len({cpd.states for cpd in choices}) != 1:
                raise InputError(f"{text!r} needs a distribution, or a list of some with the same states.")
            self.indices[stem], self.choices[stem] = indices, choices
        self.untied = {IndexedName.parse(text).stem for text in as_names(untied)}
        require_known("variable", self.untied, self.indices)
        for stem, parent in self.edges():
            require_known("variable", [parent.stem], self.indices, InputError)
            if len(parent.indices) != len(own := self.indices[parent.stem]):
                raise InputError(f"The parent {parent} of {stem!r} needs {len(own)} indices.")

    def __repr__(self) -> str:
        variables = listing(IndexedName(stem, own) for stem, own in self.indices.items())
        plates = listing(f"{name} ({len(plate.labels):,})" for name, plate in self.plates.items())
        return f"<Template: {variables}; plates {plates}>"

    def edges(self) -> Iterator[tuple[str, IndexedName]]:
        """Each variable with each of its parents."""
        for stem, choices in self.choices.items():
            for parent in dict.fromkeys(IndexedName.parse(text) for cpd in choices for text in cpd.parents):
                yield stem, parent

    def copies(self, stem: str) -> Iterator[tuple[str, Place]]:
        plates = self.indices[stem]
        for members in itertools.product(*(self.plates[plate].places.items() for plate in plates)):
            name = IndexedName(stem, tuple(label for label, _ in members))
            yield str(name), {plate: i for plate, (_, i) in zip(plates, members, strict=True)}

    def unroll(self) -> Network:
        """An ordinary network, with names such as "x[0]" and "x[0,3]"."""
        return self._network

    @cached_property
    def _network(self) -> Network:
        count = sum(
            np.prod([float(len(self.plates[p].labels)) for p in own]) for own in self.indices.values()
        )
        require_memory(
            BYTES_PER_COPY * count, f"A network of {count:,.0f} variables", "Make the plates smaller."
        )
        cpds, ties = {}, {}
        for stem, choices in self.choices.items():
            references = [list(map(IndexedName.parse, cpd.parents)) for cpd in choices]
            for node, place in self.copies(stem):
                found = [[self._resolve(parent, place) for parent in own] for own in references]
                choice = next((i for i, parents in enumerate(found) if all(parents)), None)
                if choice is None:
                    raise InputError(f"{node} lacks a parent. List a further distribution for such copies.")
                if unused := {parent for own in found[:choice] for parent in own} - {"", *found[choice]}:
                    raise InputError(
                        f"{node} has the parent {min(unused)}, which no distribution of it can use."
                    )
                cpds[node] = cpd = choices[choice].with_parents(found[choice])
                if isinstance(cpd, Normal):
                    cpd.weights = [self._weight(weight, place) for weight in cpd.weights]
                elif place and stem not in self.untied:
                    ties[node] = f"{stem}[{choice}]"
        return Network(cpds, ties=ties)

    def _cell(self, column: str, place: Place) -> list[Any]:
        """The copy's entry in that column of its plates' tables, if there is such a column."""
        plates = [column] if column in place else place
        having = [plate for plate in plates if column in self.plates[plate].columns]
        return [self.plates[plate].columns[column][place[plate]] for plate in having[:1]]

    def _weight(self, weight: Any, place: Place) -> Any:
        cell = self._cell(weight, place) if isinstance(weight, str) else []
        return float(as_numbers(f"The covariates in {weight!r}", cell[0])) if cell else weight

    def _resolve(self, parent: IndexedName, place: Place) -> str:
        """The name of the copy that this one's parent is, or "" if there is none."""
        labels = []
        for index, name in zip(parent.indices, self.indices[parent.stem], strict=True):
            if cell := self._cell(index, place):
                label = as_label(cell[0])
            elif (shift := SHIFT.fullmatch(index)) and shift[1] in place:
                own, position = self.plates[shift[1]].labels, place[shift[1]] + int(shift[2] + shift[3])
                label = own[position] if 0 <= position < len(own) else ""
            else:
                raise InputError(
                    f"In {parent}, {index!r} is neither a plate of its child nor a column of one."
                )
            if label and label not in self.plates[name].places:
                raise InputError(f"{parent} refers to {label!r}, which is not in the plate {name!r}.")
            labels.append(label)
        return str(IndexedName(parent.stem, tuple(labels))) if all(labels) else ""

    def evidence(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Values by copy, from an array for each variable, with an axis for each plate. NaN is left out.

        A Series or a DataFrame whose labels are the plates' is placed by them, and otherwise by position.
        """
        found = {}
        for text, cells in values.items():
            if not self.indices.get(text):
                found[text] = cells
                continue
            plates = [self.plates[plate] for plate in self.indices[text]]
            table = np.asarray(cells, object)
            if table.shape != (shape := tuple(len(plate.labels) for plate in plates)):
                raise InputError(
                    f"The values of {text!r} need the shape {shape}, by {listing(self.indices[text])}."
                )
            for axis, (plate, index) in enumerate(zip(plates, getattr(cells, "axes", ()), strict=False)):
                if (labels := list(map(as_label, index))) and set(labels) == plate.places.keys():
                    table = table.take(np.argsort([plate.places[label] for label in labels]), axis)
            found |= {node: cell for (node, _), cell in zip(self.copies(text), table.flat, strict=True)}
        return {node: cell for node, cell in found.items() if pd.isna(cell) is not True}

    def table(self, values: Mapping[str, Any]) -> pd.DataFrame:
        """A table with a column for each copy, from an array for each variable: rows first, then its plates.

        With one plate, rows may be sequences that end early.
        """
        require_known("variable", values, self.indices, InputError)
        parts = []
        for stem, cells in values.items():
            names = [node for node, _ in self.copies(stem)]
            if len(self.indices[stem]) > 1:
                part = pd.DataFrame(np.reshape(cells, (len(cells), -1)))
            elif isinstance(cells, list) and self.indices[stem]:
                part = pd.DataFrame([dict(enumerate(row)) for row in cells])
            else:
                part = pd.DataFrame(cells).reset_index(drop=True)
            if part.shape[1] > len(names) or (len(self.indices[stem]) > 1 and part.shape[1] < len(names)):
                raise InputError(
                    f"{stem!r} has {len(names):,} copies, but a row has {part.shape[1]:,} values."
                )
            parts.append(part.set_axis(names[: part.shape[1]], axis=1))
        return pd.concat(parts, axis=1)

    @suggests_options
    def gibbs(
        self, given: Mapping[str, Any], *, draws: int = 8000, seed: int | None = None, progress: bool = True
    ) -> "HierarchyDraws":
        """Sample the posterior of a model of `Normal` and `Gamma` nodes, in four chains.

        Args:
            given: The observed values, as `evidence` takes them.
            draws: In all, after the warm-up.
        """
        from causal.network.plates.hierarchical import sample_hierarchy

        require_count("draws", draws, 16)
        evidence = self._network.encode(self.evidence(given))
        return sample_hierarchy(self._network, evidence, draws, generator(seed), Crew(1, None, progress))

    def draw(self, path: str | Path | None = None, *, observed: str | Iterable[str] = ()) -> bytes | None:
        """A picture in plate notation, as from `causal.draw`. Observed variables are shaded."""
        from causal.network.plates.drawing import draw_plates

        require_known("variable", shaded := as_names(observed), self.indices)
        return draw_plates(self.plates, self.indices, self.edges(), shaded, path)
