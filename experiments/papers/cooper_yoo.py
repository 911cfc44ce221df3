"""The paper's eleven cases, of which six are experiments."""

import math

import pandas as pd

import causal

CASES = {"": "11 10 11 00 01", "A": "11 00", "B": "11 01 10 00"}  # of A and B, by the variable that was set


def cases() -> pd.DataFrame:
    rows = [(*case, target) for target, own in CASES.items() for case in own.split()]
    return pd.DataFrame(rows, columns=["A", "B", "set"])


def likelihood(data: causal.Data, structure: str) -> dict[str, float]:
    return {"likelihood": math.exp(causal.score_graph(data, causal.DAG(structure), score=causal.BDeu(ess=1)))}
