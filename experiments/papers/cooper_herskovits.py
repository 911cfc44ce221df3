"""The ten cases of the paper's worked example, and K2 with a true order of ALARM."""

import math

import pandas as pd

import causal

CASES = {"x1": "1101001010", "x2": "0101011010", "x3": "0111011010"}


def ten_cases() -> tuple[pd.DataFrame, causal.DAG]:
    return pd.DataFrame({name: list(cells) for name, cells in CASES.items()}), causal.DAG(
        ["x1 --> x2", "x2 --> x3"]
    )


def weigh(data: causal.Data, structure: list[str]) -> dict[str, float]:
    score = causal.score_graph(data, causal.DAG(structure), score="k2")
    posterior = causal.exact_posterior(data, score="k2", prior="uniform")
    return {
        "likelihood": math.exp(score),
        "posterior": math.exp(score - posterior.log_total),
        "evidence": math.exp(posterior.log_evidence),
    }


def ordered_k2(data: causal.Data) -> causal.DAG:
    return causal.k2(data, score="k2", order=causal.load_network("alarm").dag.topological_order()).dag
