"""Pictures of a posterior."""

import io
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from causal.base.checks import require_known
from causal.base.errors import InputError
from causal.base.files import write_file
from causal.graph.io.heat_map import heat_map
from causal.posterior.posterior import Posterior
from causal.posterior.state import CHAINS

MOST_POINTS = 500  # of a trace


def edge_map(posterior: Posterior) -> Figure:
    """In an order of the consensus graph, so that the likely edges lie above the diagonal."""
    order = list(posterior.consensus().to_dag(repair=True).topological_order())
    title = "Edges" if posterior.converged else "Edges (NOT converged)"
    return heat_map(posterior.edge_probabilities().loc[order, order], title)


def traces(posterior: Posterior) -> Figure:
    figure = Figure(figsize=(9, 5), layout="constrained")
    panels = figure.subplots(2, sharex=True)
    step = -(-len(posterior) // (CHAINS * MOST_POINTS))
    for axes, label, values in zip(
        panels, ("Score", "Edges"), (posterior.scores, np.diff(posterior._draws.starts)), strict=True
    ):
        for chain in range(CHAINS):
            own = values[chain::CHAINS][::step]
            axes.plot(np.arange(len(own)) * step, own, linewidth=0.5, alpha=0.8, label=f"{chain + 1}")
        axes.set_ylabel(label)
        axes.ticklabel_format(useOffset=False)
    panels[-1].set_xlabel("Draw of the chain, after the warm-up")
    figure.legend(handles=list(panels[0].lines), title="Chain", loc="outside right center")
    return figure


def chain_against_chain(posterior: Posterior) -> Figure:
    """Each point is an edge. Chains that agree put them all on the diagonal."""
    by_chain = posterior._averages_of("edge").by_chain
    by_chain = by_chain[:, by_chain.max(axis=0) > 0.01]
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


PLOTS = {"edges": edge_map, "traces": traces, "chains": chain_against_chain}


def plot(posterior: Posterior, kind: str, path: str | Path | None) -> Figure:
    require_known("plot", [kind], PLOTS)
    if kind != "edges" and posterior.diagnostics is None:
        raise InputError("An exact posterior has no chains to plot.")
    with rc_context({"text.parse_math": False, "text.usetex": False}):  # names stay text
        figure = PLOTS[kind](posterior)
        if path is not None:
            require_known("kind of picture", [Path(path).suffix.lower()], (".png", ".svg", ".pdf"))
            figure.savefig(picture := io.BytesIO(), format=Path(path).suffix[1:].lower(), dpi=150)
            write_file(path, picture.getvalue())
    return figure
