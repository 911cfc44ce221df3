"""Pictures of a posterior."""

import functools
import io
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from causal.base.arrays import Array
from causal.base.checks import require_known
from causal.base.files import write_file
from causal.graph.io.heat_map import heat_map
from causal.posterior.draws import PackedDAGs
from causal.posterior.mcmc.state import CHAINS

MOST_POINTS = 500  # of a trace
LEAST_SHOWN = 0.01  # an edge's probability in some chain. The many below it would all be one point

names_as_text = functools.partial(rc_context, {"text.parse_math": False, "text.usetex": False})


def edge_map(probabilities: pd.DataFrame, converged: bool) -> Figure:
    return heat_map(probabilities, "Edges" if converged else "Edges (NOT converged)")


def traces(draws: PackedDAGs) -> Figure:
    figure = Figure(figsize=(9, 5), layout="constrained")
    panels = figure.subplots(2, sharex=True)
    step = -(-len(draws.scores) // (CHAINS * MOST_POINTS))
    traced = {"Score": draws.scores, "Edges": np.diff(draws.starts)}
    for axes, (label, values) in zip(panels, traced.items(), strict=True):
        for chain in range(CHAINS):
            own = values[chain::CHAINS][::step]
            axes.plot(np.arange(len(own)) * step, own, linewidth=0.5, alpha=0.8, label=f"{chain + 1}")
        axes.set_ylabel(label)
        axes.ticklabel_format(useOffset=False)
    panels[-1].set_xlabel("Draw of the chain, after the warm-up")
    figure.legend(handles=list(panels[0].lines), title="Chain", loc="outside right center")
    return figure


def chain_against_chain(by_chain: Array) -> Figure:
    """Each point is an edge. Chains that agree put them all on the diagonal."""
    by_chain = by_chain[:, by_chain.max(axis=0) > LEAST_SHOWN]
    figure = Figure(figsize=(11, 5.8), layout="constrained")
    for chain, axes in zip(range(len(by_chain)), figure.subplots(2, CHAINS // 2).flat, strict=False):
        other = (chain + 1) % len(by_chain)
        axes.axline((0, 0), slope=1, color="lightgrey", zorder=0)
        axes.scatter(by_chain[chain], by_chain[other], s=8, alpha=0.7)
        axes.set(
            xlabel=f"Chain {chain + 1}",
            ylabel=f"Chain {other + 1}",
            xlim=(-0.03, 1.03),
            ylim=(-0.03, 1.03),
            aspect=1,
        )
    figure.suptitle("Edge probabilities, chain against chain")
    return figure


def write_figure(figure: Figure, path: str | Path) -> None:
    suffix = Path(path).suffix.lower()
    require_known("kind of picture", [suffix], (".png", ".svg", ".pdf"))
    figure.savefig(picture := io.BytesIO(), format=suffix[1:], dpi=150)
    write_file(path, picture.getvalue())
