"""What a config may do to a table before methods see it: select, take logs, standardise, discretise."""

import dataclasses

import numpy as np
import pandas as pd

from causal.base.checks import require_known
from causal.base.errors import DataError, listing
from causal.data.columns import CategoricalColumn
from causal.data.conditions import as_label, read_conditions
from causal.data.recognition import read_columns
from causal.datasets.dataset import Dataset
from causal.runner.config.reading import at
from causal.runner.config.schema import Source


def preprocess(dataset: Dataset, source: Source) -> Dataset:
    with at("data"):
        require_known("column", dataset.labelling, dataset.frame.columns.tolist())
    if source.select.conditions is not None:
        with at("data.select.conditions"):
            dataset = select_conditions(dataset, source.select.conditions)
    if source.ignore_targets:
        options = {
            key: value for key, value in dataset.options.items() if key not in ("targets", "conditions")
        }
        dataset = dataclasses.replace(dataset, frame=dataset.frame[dataset.variables], options=options)
    if source.select.columns is not None:
        with at("data.select.columns"):
            dataset = select_columns(dataset, source.select.columns)
    # The simulator standardises its own columns, unless logs must come first.
    by_default = source.is_simulated and bool(source.log)
    standardize = by_default if source.standardize is None else source.standardize
    if source.log or standardize or source.discretize:
        dataset = transform(dataset, source.log, standardize, source.discretize)
    return dataset


def select_conditions(dataset: Dataset, chosen: list[str]) -> Dataset:
    if not dataset.labelling:
        raise DataError("The table has no conditions. Name its column of `targets` or `conditions`.")
    labels = dataset.frame[dataset.labelling[0]].astype(object).map(as_label)
    require_known("condition", chosen, labels.unique().tolist())
    return dataclasses.replace(dataset, frame=dataset.frame[labels.isin(chosen)])


def select_columns(dataset: Dataset, chosen: list[str]) -> Dataset:
    chosen = [name for name in dict.fromkeys(chosen) if name not in dataset.labelling]
    require_known("column", chosen, dataset.variables)
    options = dict(dataset.options)
    conditions = read_conditions(
        dataset.frame, options.get("targets"), options.get("conditions"), dataset.variables
    )
    if lost := sorted({name for names in conditions.targets for name in names} - set(chosen)):
        raise DataError(
            f"Some conditions target {listing(lost)}, so they can't pass for observational. Keep those "
            "columns, or leave the conditions out with select.conditions."
        )
    for kind in options.keys() & {"categorical", "continuous"}:
        options[kind] = [name for name in options[kind] if name in chosen or name not in dataset.variables]
    return dataclasses.replace(dataset, frame=dataset.frame[[*chosen, *dataset.labelling]], options=options)


def transform(dataset: Dataset, log: bool | list[str], standardize: bool, levels: int | None) -> Dataset:
    options = dict(dataset.options)
    with at("data"):
        kinds = (options.get("categorical", ()), options.get("continuous", ()))
        columns, _ = read_columns(dataset.frame[dataset.variables], *kinds)
    numbers = {
        name: column.values for name, column in columns.items() if not isinstance(column, CategoricalColumn)
    }
    with at("data.log"):
        logged = list(numbers) if log is True else list(dict.fromkeys(log or ()))
        require_known("continuous column", logged, numbers)
        for name in logged:
            if (numbers[name] <= 0).any():
                raise DataError(
                    f"Column {name!r} holds {np.nanmin(numbers[name]):g}, which has no logarithm."
                )
            numbers[name] = np.log(numbers[name])
    changed = pd.DataFrame(numbers, dataset.frame.index)
    if standardize:
        changed = (changed - changed.mean()) / changed.std(ddof=0).replace(0, 1)
    if levels:
        changed = changed.apply(lambda cells: at_quantiles(cells, levels))
        options["continuous"] = [name for name in options.get("continuous", ()) if name not in numbers]
    frame = pd.concat([dataset.frame.drop(columns=list(numbers)), changed], axis=1)[dataset.frame.columns]
    return dataclasses.replace(dataset, frame=frame, options=options)


def at_quantiles(cells: pd.Series, levels: int) -> pd.Series:
    """Levels 0, 1 and so on. Equal values share a level, so ties may leave fewer."""
    cuts = cells.quantile(np.arange(1, levels) / levels).to_numpy()
    # A cut at the greatest value would split nothing off, so it moves just below.
    cuts = np.unique(np.minimum(cuts, np.nextafter(cells.max(), -np.inf)))
    return pd.Series(np.searchsorted(cuts, cells), cells.index, "category").where(cells.notna())
