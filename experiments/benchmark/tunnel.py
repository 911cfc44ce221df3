"""`learn` on a physical light tunnel with a known graph (Gamella, Peters and Bühlmann 2025; CC BY 4.0).

The measurements are chambers/lt_interventions_standard_v1.zip in the folder that CAUSAL_DATA names.
"""

import os
import zipfile
from pathlib import Path

import pandas as pd

import causal

COLOURS, SENSORS = ("red", "green", "blue"), [(kind, i) for kind in ("ir", "vis") for i in "123"]
TRUTH = causal.DAG(
    [(colour, "current") for colour in COLOURS]
    + [(cause, f"{kind}_{i}") for kind, i in SENSORS for cause in (*COLOURS, f"l_{i}1", f"l_{i}2")]
    + [(f"pol_{i}", effect) for i in "12" for effect in ("ir_3", "vis_3", f"angle_{i}")]
)


def measurements() -> pd.DataFrame:
    """The reference run and the experiments on the graph's variables, with a column of targets."""
    path, runs = Path(os.environ["CAUSAL_DATA"], "chambers", "lt_interventions_standard_v1.zip"), []
    with zipfile.ZipFile(path) as archive:
        for name in sorted(archive.namelist()):
            target = Path(name).stem.removeprefix("uniform_").rpartition("_")[0]
            if target in TRUTH.nodes or name.endswith("uniform_reference.csv"):
                runs.append(pd.read_csv(archive.open(name), usecols=TRUTH.nodes).assign(target=target))
    return pd.concat(runs, ignore_index=True)


def report() -> None:
    frame = measurements()
    print("| Rows | Call | SHD | Missing | Extra |\n|---|---|---|---|---|")
    for label, rows in (("Reference run", frame[frame.target == ""]), ("With the experiments", frame)):
        for call, options in (("learn(data)", {}), ('learn(data, prior="sparse")', {"prior": "sparse"})):
            found = causal.compare(causal.learn(causal.Data(rows, targets="target"), **options).graph, TRUTH)
            cells = (f"{label}, {len(rows):,}", f"`{call}`", found["shd"], found["missing"], found["extra"])
            print("|", " | ".join(map(str, cells)), "|")
