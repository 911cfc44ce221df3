"""Estimates of edge posteriors on the tic-tac-toe endgames. SAD is the sum of their absolute errors."""

import functools
import math

import numpy as np
import pandas as pd

import causal

LINES = ("012", "345", "678", "036", "147", "258", "048", "246")
MODEL = {"score": "bdeu", "prior": "uniform", "max_parents": 5}


def wins(board: str, player: str) -> bool:
    return any(all(board[int(square)] == player for square in line) for line in LINES)


@functools.cache
def endgames() -> pd.DataFrame:
    """Each distinct final board of a game in which x moves first."""
    playing, ended = {"b" * 9}, set()
    for player in "xoxoxoxox":
        moved = {
            board[:i] + player + board[i + 1 :] for board in playing for i in range(9) if board[i] == "b"
        }
        ended |= {board for board in moved if wins(board, player) or "b" not in board}
        playing = moved - ended
    rows = [(*board, wins(board, "x")) for board in sorted(ended)]
    return pd.DataFrame(rows, columns=[*(f"square{i}" for i in range(1, 10)), "won"])


def sad(estimate: np.ndarray, exact: causal.Posterior) -> float:
    return np.abs(np.asarray(estimate) - exact.edge_probabilities().to_numpy()).sum()


def average(drawn: causal.Posterior, weights: dict[int, float]) -> np.ndarray:
    """The edge probabilities of these draws."""
    matrix = np.zeros((len(drawn.nodes),) * 2)
    for draw, weight in weights.items():
        matrix[*drawn.arrows(draw).T] += weight
    return matrix / sum(weights.values())


def renormalised(
    drawn: causal.Posterior, exact: causal.Posterior, most: int | None = None
) -> dict[str, float]:
    """From the best distinct draws, each weighted by its true posterior."""
    distinct = {frozenset(map(tuple, drawn.arrows(draw).tolist())): draw for draw in range(len(drawn))}
    best = sorted(distinct.values(), key=lambda draw: -drawn.scores[draw])[:most]
    weights = {draw: math.exp(drawn.scores[draw] - exact.log_total) for draw in best}
    return {"sad": sad(average(drawn, weights), exact), "mass": sum(weights.values())}


def order_modular(data: causal.Data) -> dict[str, object]:
    exact, biased = (causal.exact_posterior(data, **MODEL, order_modular=flag) for flag in (False, True))
    return {"graph": exact, "sad": sad(biased.edge_probabilities(), exact), "log_total": exact.log_total}


def best_dags(data: causal.Data, count: int, seed: int) -> dict[str, float]:
    exact = causal.exact_posterior(data, **MODEL, draws=30_000, seed=seed)
    return renormalised(exact, exact, count)


def weighted_draws(data: causal.Data, draws: int, seed: int) -> dict[str, float]:
    drawn = causal.exact_posterior(data, **MODEL, order_modular=True, draws=draws, seed=seed)
    return renormalised(drawn, causal.exact_posterior(data, **MODEL, draws=8))


def direct_draws(data: causal.Data, draws: int, seed: int) -> dict[str, float]:
    model = MODEL | {"score": "k2", "prior": "fair"}
    exact = causal.exact_posterior(data, **model, order_modular=True, draws=draws, seed=seed)
    return {"sad": sad(average(exact, dict.fromkeys(range(draws), 1)), exact)}


def mcmc(data: causal.Data, draws: int, seed: int) -> dict[str, float]:
    drawn = causal.sample_posterior(data, **MODEL, method="mcmc", draws=draws, seed=seed)
    return {"sad": sad(drawn.edge_probabilities(), causal.exact_posterior(data, **MODEL, draws=8))}
