"""The college plans of 10,318 Wisconsin students (Sewell and Shah 1968)."""

import contextlib
import functools
import itertools
import math

import numpy as np
import pandas as pd

import causal

LEVELS = ("low", "lower middle", "upper middle", "high")
STATES = {"SEX": ("male", "female"), "SES": LEVELS, "IQ": LEVELS, "PE": ("low", "high"), "CP": ("yes", "no")}
# The last variable changes fastest.
COUNTS = """
     4 349 13 64   9 207  33  72  12 126  38  54  10  67  49 43
     2 232 27 84   7 201  64  95  12 115  93  92  17  79 119 59
     8 166 47 91   6 120  74 110  17  92 148 100   6  42 198 73
     4  48 39 57   5  47 123  90   9  41 224  65   8  17 414 54
     5 454  9 44   5 312  14  47   8 216  20  35  13  96  28 24
    11 285 29 61  19 236  47  88  12 164  62  85  15 113  72 50
     7 163 36 72  13 193  75  90  12 174  91 100  20  81 142 77
     6  50 36 58   5  70 110  76  12  48 230  81  13  49 360 98
"""
FORBIDDEN = [(a, b) for a, b in itertools.permutations(STATES, 2) if b in ("SEX", "SES") or a == "CP"]
SCORE = causal.BDeu(ess=5)


def students() -> pd.DataFrame:
    cells = np.array(list(itertools.product(*STATES.values())))
    return pd.DataFrame(cells.repeat(list(map(int, COUNTS.split())), axis=0), columns=list(STATES))


def weigh(data: causal.Data, structure: list[str]) -> dict[str, object]:
    """A structure's place among all those that are admissible, once CP is given its three parents."""
    dag = causal.DAG([*structure, *((parent, "CP") for parent in ("SES", "IQ", "PE"))])
    family = functools.cache(lambda node, *parents: causal.local_score(data, node, parents, score=SCORE))
    allowed, scores = [pair for pair in itertools.permutations(STATES, 2) if pair not in FORBIDDEN], {}
    for chosen in itertools.product((False, True), repeat=len(allowed)):
        with contextlib.suppress(causal.InputError):  # a cycle
            rival = causal.DAG(itertools.compress(allowed, chosen), STATES)
            scores[rival] = sum(family(node, *sorted(rival.parents(node))) for node in STATES)
    posterior = causal.exact_posterior(data, score=SCORE, prior="uniform", knowledge={"forbidden": FORBIDDEN})
    return {
        "graph": dag,
        "admissible": len(scores),
        "rank": sum(score >= scores[dag] for score in scores.values()),
        "log_likelihood": scores[dag],
        "posterior": math.exp(scores[dag] - posterior.log_total),
    }
