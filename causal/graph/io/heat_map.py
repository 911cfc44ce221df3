"""Edge probabilities as a heat map."""

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

MOST_NODES_NAMED = 100
MOST_NODES_WITH_FIGURES = 16  # with more, a cell is too small to print in
LEAST_PRINTED = 0.05
DARK = 0.6  # above this probability, black print is hard to read
LONGEST_NAME = 24


@matplotlib.rc_context({"text.parse_math": False, "text.usetex": False})  # names stay text
def heat_map(probabilities: pd.DataFrame, title: str = "") -> Figure:
    """The row is the parent, and the column the child. The nodes keep the table's order."""
    matrix, size = probabilities.to_numpy(), len(probabilities)
    side = min(4 + 0.12 * size, 14)  # in inches
    figure = Figure(figsize=(side + 1, side), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(matrix, cmap="Blues", vmin=0, vmax=1, interpolation="none")
    figure.colorbar(image, shrink=0.6, label="Probability")
    axes.set(xlabel="Child", ylabel="Parent", title=title)
    if size <= MOST_NODES_NAMED:
        names = [shortened(name) for name in probabilities.columns]
        axes.set_xticks(range(size), names, rotation=90, fontsize=8)
        axes.set_yticks(range(size), names, fontsize=8)
    if size <= MOST_NODES_WITH_FIGURES:
        for parent, child in np.argwhere(matrix >= LEAST_PRINTED):
            probability = matrix[parent, child]
            colour = "white" if probability > DARK else "black"
            axes.text(child, parent, f"{probability:.2f}", ha="center", va="center", color=colour, fontsize=7)
    return figure


def shortened(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"
