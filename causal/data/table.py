"""`Data`: a checked table, with its column types and experimental conditions."""

import copy
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from causal.base.arrays import Array
from causal.base.checks import as_names, require_count, require_known, suggests_options
from causal.base.errors import DataError, Setting, listing
from causal.data.columns import Column
from causal.data.conditions import (
    Conditions,
    Group,
    is_set_outright,
    mechanism_groups,
    notes_on_few_rows,
    read_conditions,
    revealing_targets,
    target_set,
)
from causal.data.counts import Codes, encode
from causal.data.frames import as_frame
from causal.data.missing import POLICIES, REMEDIES, judge_holes
from causal.data.moments import Moments, moments, moments_of_covariance, require_independent
from causal.data.recognition import read_columns
from causal.graph.targets import Targets
from causal.kernels.threads import blas_for

LEAST_ROWS = 3


class Data:
    """A table that has been checked, with the types of its columns and the targets of its rows.

    Args:
        frame: A DataFrame, or an array with a row per observation.
        targets: The name of a column whose cells name their row's targets, joined by "+" and empty for
            none. With `conditions`, a mapping from each label to its targets.
        conditions: The name of a column of condition labels. Without `targets`, those are unknown, and
            `find_targets` looks for them.
        intervention: "soft" if a target may still depend on its parents, "perfect" if it was set outright.
        categorical: Columns to read as categories, whatever they look like.
        continuous: Columns to read as numbers.
        exclude: Columns to leave out.
        missing: "drop" drops incomplete rows, and "error" refuses them. With "em" they stay, for
            score-based searches and `fit`. "auto" drops them if that is safe, and else is "em" if it can be.
            With "testwise" they stay, and each independence test uses the rows that have its columns.

    Attributes:
        columns: The names of the columns that were kept, in their order. They are the graph's nodes.
        left_out: The names of the table's other columns.
        variables: Those that vary, in alphabetical order. Kernels number them so.
        rows: The number of rows that were kept.
        conditions: Their labels, their targets and the condition of each row.
        notes: What was left out or assumed.
    """

    left_out: tuple[str, ...] = ()
    has_unknown_targets = False
    is_completed = False  # its holes were filled
    missing: str | None = None  # "em" or "testwise", if rows with holes were kept
    _objection = ""

    @suggests_options
    def __init__(
        self,
        frame: Any,
        *,
        targets: str | Mapping[Any, Any] | None = None,
        conditions: str | None = None,
        intervention: str = "soft",
        categorical: str | Iterable[str] = (),
        continuous: str | Iterable[str] = (),
        exclude: str | Iterable[str] = (),
        missing: str = "auto",
    ) -> None:
        require_known("kind of intervention", [intervention], ("soft", "perfect"))
        require_known("value of missing", [missing], POLICIES)
        frame = as_frame(frame)
        set_aside = [name for name in (targets, conditions) if isinstance(name, str)]
        set_aside += as_names(exclude)
        categorical, continuous = as_names(categorical), as_names(continuous)
        require_known("column", [*set_aside, *categorical, *continuous], frame.columns.tolist(), DataError)
        if both := sorted(set(categorical) & set(continuous)):
            raise DataError(f"A column can't be both categorical and continuous: {listing(both)}.")
        require_rows(len(frame))
        measured = frame.drop(columns=set_aside) if set_aside else frame
        self._columns, self.notes = read_columns(measured, set(categorical), set(continuous))
        self.left_out = tuple(name for name in frame.columns.tolist() if name not in self._columns)
        self.conditions = read_conditions(frame, targets, conditions, self._columns)
        self.intervention = intervention
        self._settle_holes(missing, has_targets=targets is not None)
        self.has_unknown_targets = targets is None and len(self.conditions.labels) > 1
        self._take_stock()
        if (numeric := self.variables_of_type("continuous")) and not self.is_complete:
            if len(complete := self.frame[numeric].dropna()) > max(len(numeric), 10):
                Data(complete, continuous=numeric)  # which checks that none is a function of the others
        elif numeric:
            with blas_for(self.rows * len(numeric) ** 2):
                require_independent(self.moments, numeric, self.values(numeric))

    def _take_stock(self) -> None:
        self.rows = len(self.conditions.of_row)
        require_rows(self.rows)
        self.columns = tuple(self._columns)
        constant = dict.fromkeys(name for name, c in self._columns.items() if not c.varies)
        self.notes += [f"Column {name!r} is constant, so it stays an isolated node." for name in constant]
        self.notes += notes_on_few_rows(self.intervention, self.conditions, self._columns)
        self.variables = tuple(sorted(self._columns.keys() - constant.keys()))
        if not self.variables:
            raise DataError(" ".join(["The table has no column that varies.", *self.notes]))
        self.types = {name: "constant" if name in constant else c.kind for name, c in self._columns.items()}

    def _settle_holes(self, policy: str, has_targets: bool) -> None:
        kinds = {column.kind for column in self._columns.values() if column.varies}
        em_applies = len(kinds) == 1 and (has_targets or len(self.conditions.labels) == 1)
        if (verdict := judge_holes(self._columns, policy, em_applies=em_applies)) is None:
            return
        self.notes.append(verdict.note)
        if verdict.policy == "drop":
            rows = verdict.complete
            self._columns = {name: c.at(rows) for name, c in self._columns.items()}
            self.conditions = self.conditions.restricted(rows)
        else:
            self.missing, self._objection = verdict.policy, verdict.objection

    @classmethod
    def from_covariance(cls, covariance: Any, rows: int) -> Self:
        """Observational Gaussian data, from a covariance or correlation matrix and its number of rows."""
        require_count("rows", rows, LEAST_ROWS)
        frame = as_frame(covariance)
        names = frame.columns.tolist()
        if frame.shape[0] != frame.shape[1] or any(dtype.kind not in "iuf" for dtype in frame.dtypes):
            raise DataError("A covariance matrix must be a square table of numbers.")
        if isinstance(covariance, pd.DataFrame) and set(map(str, covariance.index)) == set(names):
            frame = frame.rename(index=str).loc[names]
        order = np.argsort(names)
        matrix = frame.to_numpy(np.float64)[np.ix_(order, order)]
        if not np.isfinite(matrix).all() or (matrix.diagonal() <= 0).any():
            raise DataError("A covariance matrix must have no missing entry, and a positive diagonal.")
        data = cls.__new__(cls)
        data.moments = moments_of_covariance(matrix, rows)
        if not np.allclose(data.moments.within, data.moments.within.T, atol=1e-8 * rows):
            raise DataError("A covariance matrix must be symmetric.")
        data._columns, data.notes, data.rows, data.intervention = {}, [], rows, "soft"
        data.columns, data.variables = tuple(names), tuple(sorted(names))
        data.conditions = Conditions.observational(0)
        data.types = dict.fromkeys(names, "continuous")
        require_independent(data.moments, data.variables)
        return data

    def __repr__(self) -> str:
        conditions = f", {len(self.conditions.labels)} conditions" if any(self.conditions.labels) else ""
        return f"<Data: {self.rows:,} rows{conditions}; {self.describe_types()}>"

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The rows and columns that were kept, with categorical columns as `category`."""
        self.require_rows_at_hand()
        return pd.DataFrame({name: column.to_pandas() for name, column in self._columns.items()})

    @cached_property
    def kind(self) -> str:
        """Whether the variables are "continuous", "categorical" or "mixed"."""
        kinds = {self.types[name] for name in self.variables}
        return kinds.pop() if len(kinds) == 1 else "mixed"

    def variables_of_type(self, kind: str) -> list[str]:
        return [name for name in self.variables if self.types[name] == kind]

    def describe_types(self) -> str:
        groups = ((kind, self.variables_of_type(kind)) for kind in ("continuous", "categorical"))
        return "; ".join(f"{len(names)} {kind} ({listing(names, 8)})" for kind, names in groups if names)

    def require_type(self, kind: str, user: str) -> None:
        """Raise unless all variables are of the type that this test or score needs."""
        if self.kind != kind:
            name = next(name for name in self.variables if self.types[name] != kind)
            distinct = f", with {len(np.unique(self.cells([name])[0].values)):,} distinct values"
            raise DataError(
                f"{user} needs {kind} columns, but {name!r} is {self.types[name]}{distinct}. The columns "
                f"were read as {self.describe_types()}. The option `{kind}` overrides that."
            )

    @property
    def is_complete(self) -> bool:
        return self.missing is None

    def refuse_em(self) -> None:
        """For a method that can't use rows which were kept for EM."""
        if self.missing == "em":
            raise DataError(
                self._objection or "The table has missing cells.",
                " Only score-based searches and fit can use such rows, by EM. ",
                REMEDIES,
                " Tests also take ",
                Setting("missing", "testwise"),
                ".",
            )

    @property
    def has_rows(self) -> bool:
        """False for data given as a covariance matrix."""
        return bool(self._columns)

    def require_rows_at_hand(self) -> None:
        if not self.has_rows:
            raise DataError(
                "This needs the table's rows, but has only a covariance matrix, given or from EM."
            )

    def values(self, names: Iterable[str]) -> list[Array]:
        """Each column's numbers, or the positions of its cells among its states."""
        self.refuse_em()
        if not self.is_complete:
            raise DataError(
                "This needs complete rows, and missing='testwise' serves only pc, fci and independence tests."
            )
        return [column.values for column in self.cells(names)]

    def cells(self, names: Iterable[str]) -> list[Column]:
        """The columns, with any missing cells."""
        self.require_rows_at_hand()
        return [self._columns[name] for name in names]

    @property
    def targets_by_condition(self) -> dict[str, tuple[str, ...]]:
        """Each condition's label, and its targets."""
        return dict(zip(self.conditions.labels, self.conditions.targets, strict=True))

    def take(self, rows: Array) -> Self:
        """The rows at these positions, which may repeat. A column that still varies keeps its type."""
        self.require_rows_at_hand()
        data = copy.copy(self)
        for name in list(vars(data)):
            if isinstance(getattr(Data, name, None), cached_property):
                delattr(data, name)
        data._columns = {name: column.at(rows).compacted() for name, column in self._columns.items()}
        data.conditions, data.notes = self.conditions.restricted(rows), []
        data._take_stock()
        data.notes = list(dict.fromkeys([*self.notes, *data.notes]))
        return data

    def with_targets(self, targets: Mapping[str, Iterable[str]]) -> Self:
        """The same rows, with these soft targets by label. Other conditions have none."""
        data, labels = copy.copy(self), self.conditions.labels
        for name in ("moments", "targeted", "set_outright", "groups", "targets"):
            vars(data).pop(name, None)
        sets = tuple(target_set(targets.get(label), self.columns) for label in labels)
        data.conditions, data.notes = self.conditions._replace(targets=sets), list(self.notes)
        data.intervention, data.has_unknown_targets = "soft", False
        scarce = notes_on_few_rows("soft", data.conditions, data._columns)
        data.notes += [note for note in scarce if note not in self.notes]
        return data

    def with_values(self, values: Mapping[str, Array]) -> Self:
        """The same table with its holes filled, from the values of all variables."""
        data = copy.copy(self)
        vars(data).pop("frame", None)
        data._columns = {name: c.with_values(values.get(name, c.values)) for name, c in self._columns.items()}
        data.missing, data.is_completed, data.set_outright = None, True, self.set_outright
        return data

    def with_moments(self, known: Moments) -> Self:
        """The same conditions, with these moments in place of the rows."""
        data = copy.copy(self)
        vars(data).pop("frame", None)
        data.moments, data.sizes, data.groups, data._columns = known, self.sizes, self.groups, {}
        return data

    @cached_property
    def moments(self) -> Moments:
        """Of the continuous variables."""
        numeric = self.variables_of_type("continuous")
        with blas_for(self.rows * len(numeric) ** 2):
            return moments(self.values(numeric), self.conditions)

    @cached_property
    def codes(self) -> Codes:
        """Of the categorical variables."""
        return encode(self.values(self.variables_of_type("categorical")))

    @cached_property
    def sizes(self) -> Array:
        """The number of rows in each condition."""
        return self.conditions.sizes if self.has_rows else np.array([self.rows])

    @cached_property
    def targeted(self) -> Array:
        """targeted[variable, condition]."""
        if self.has_unknown_targets:
            raise DataError(
                "The targets of the conditions are unknown. Give `targets`, have find_targets look for them, "
                "or use learn or pc, which do that first."
            )
        index = {name: i for i, name in enumerate(self.variables)}
        targeted = np.zeros((len(index), len(self.sizes)), np.bool_)
        for condition, names in enumerate(self.conditions.targets):
            targeted[[index[name] for name in names if name in index], condition] = True
        return targeted

    @cached_property
    def set_outright(self) -> Array:
        """Where a target's intervention is perfect, or counts as such: it is constant or has few rows."""
        outright = self.targeted.copy()
        if self.intervention == "soft" and outright.any():
            rows = self.conditions.row_lists()
            for variable, condition in np.argwhere(self.targeted):
                cells = self._columns[self.variables[variable]].at(rows[condition]).observed
                outright[variable, condition] = is_set_outright(self.intervention, cells)
        return outright

    @cached_property
    def groups(self) -> list[tuple[Group, ...]]:
        """For each variable, the groups of conditions that share a mechanism. A score sums over them."""
        return mechanism_groups(self.targeted, self.set_outright)

    @cached_property
    def targets(self) -> Targets:
        """The family of target sets that decides which directions these data can reveal."""
        return revealing_targets(self.conditions.targets, zip(self.variables, self.groups, strict=True))


def require_rows(rows: int) -> None:
    if rows < LEAST_ROWS:
        raise DataError(f"The table has {rows} complete rows, and at least {LEAST_ROWS} are needed.")


def as_data(data: Any) -> Data:
    return data if isinstance(data, Data) else Data(data)
