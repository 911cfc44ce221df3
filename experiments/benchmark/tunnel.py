"""`learn` on a physical light tunnel with a known graph (Gamella, Peters and Bühlmann 2025; CC BY 4.0).

This is the data set `light_tunnel` on the 20 variables that the paper studies: no sensor's settings.
"""

import pandas as pd

import causal
from causal.datasets.catalogue import light_tunnel_graph
from causal.graph.projection import project

SETTINGS = ("osr_", "v_", "diode_", "t_")  # their names start so
WIRING = light_tunnel_graph()
TRUTH = project(WIRING, [node for node in WIRING.nodes if not node.startswith(SETTINGS)])


def measurements() -> pd.DataFrame:
    """The reference run and the experiments on the graph's variables, with a column of targets."""
    tunnel = causal.load_dataset("light_tunnel")
    targets = tunnel.frame["experiment"].map(tunnel.options["targets"])
    frame = tunnel.frame[[name for name in tunnel.variables if name in TRUTH.nodes]].assign(target=targets)
    return frame[targets.isin(["", *TRUTH.nodes])].reset_index(drop=True)


def report() -> None:
    frame = measurements()
    print("| Rows | Call | SHD | Missing | Extra |\n|---|---|---|---|---|")
    for label, rows in (("Reference run", frame[frame.target == ""]), ("With the experiments", frame)):
        for call, options in (("learn(data)", {}), ('learn(data, prior="sparse")', {"prior": "sparse"})):
            found = causal.compare(causal.learn(causal.Data(rows, targets="target"), **options).graph, TRUTH)
            cells = (f"{label}, {len(rows):,}", f"`{call}`", found["shd"], found["missing"], found["extra"])
            print("|", " | ".join(map(str, cells)), "|")
