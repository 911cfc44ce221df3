"""Every search ends, on any table and under any score, and stops when it is told to."""

import itertools
import math
import signal
import threading
import zlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import causal
from causal import DAG, Data
from causal.extending import Scorer, add_gains, implements
from causal.search import METHODS
from causal.search.by_tests import skeleton
from tests import brute

SAFETY_NET = 30  # seconds, after which a search that cycles fails its test with a note
BY_SCORE = ["ges", "xges", "hill_climb", "order_search", "k2", "chow_liu", "exact_search"]


def run_to_its_end(name, data, **options):
    result = METHODS[name](data, seconds=SAFETY_NET, **options)
    assert not [note for note in result.notes if note.startswith("Stopped")]
    return result


def weights_in_two_units(seed):
    rng = np.random.default_rng(seed)
    height = rng.normal(170, 10, 200)
    kg = 0.9 * height - 80 + rng.normal(0, 10, 200)
    pressure = 90 + 0.4 * kg + rng.normal(0, 8, 200)
    return pd.DataFrame({"height": height, "kg": kg, "lb": kg * 2.20462, "pressure": pressure}).round(2)


@pytest.mark.parametrize("name", ["ges", "xges", "hill_climb", "order_search"])
def test_a_weight_in_two_units_ends_with_both_joined(name):
    for seed in range(20):
        graph = run_to_its_end(name, weights_in_two_units(seed), score="bic").graph
        assert {"kg", "lb"} in brute.skeleton(graph)
        assert len(graph.edges) >= 3


def related(rng, rows=100, size=6):
    return brute.linear_rows(brute.some_dag(size, 0.4, rng), rows, rng.integers(1000))


def slight_noise(rng, frame):
    return 10 ** rng.uniform(-4.5, -3) * frame.to_numpy().std() * rng.normal(size=len(frame))


def near_copies(rng):
    frame = related(rng)
    return frame.assign(**{f"copy{i}": frame.v0 * (i + 2) + slight_noise(rng, frame) * 5 for i in range(3)})


def near_sums(rng):
    frame = related(rng)
    total, difference = frame.v0 + frame.v1 + frame.v2, frame.v1 - frame.v3
    return frame.assign(
        total=total + slight_noise(rng, frame), difference=difference + slight_noise(rng, frame)
    )


def rare_levels(rng):
    frame = brute.categorical_rows(brute.some_dag(6, 0.4, rng), 60, rng.integers(1000))
    frame = frame.assign(copy=frame.v0, flag=0)
    for level, column in enumerate(frame, 10):
        frame.loc[rng.integers(len(frame), size=2), column] = [level, level + 10]
    return frame.astype(str).radd("s")


def rare_levels_beside_numbers(rng):
    frame = near_copies(rng).iloc[:, 2:]
    levels = rng.choice(list("abcd"), len(frame), p=[0.94, 0.02, 0.02, 0.02])
    return frame.assign(kind=levels, same=levels, sign=np.where(frame.v2 > 0, "up", "down"))


def extreme_scales(rng):
    frame = near_copies(rng)
    return (frame + 10 ** rng.uniform(0, 6, frame.shape[1])) * 10 ** rng.uniform(-100, 100, frame.shape[1])


def more_columns_than_rows(rng):
    return related(rng, rows=rng.integers(4, 10), size=11)


TABLES = [
    near_copies,
    near_sums,
    rare_levels,
    rare_levels_beside_numbers,
    extreme_scales,
    more_columns_than_rows,
]


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("make", TABLES)
def test_degenerate_tables_give_a_graph(name, make):
    for seed in range(4):
        data = Data(make(np.random.default_rng(seed)))
        result = run_to_its_end(name, data)
        assert set(result.graph.nodes) == set(data.columns)
        assert result.score is None or math.isfinite(result.score)


def arbitrary(*key):
    return zlib.crc32(repr(key).encode()) / 2**32


@pytest.mark.parametrize("name", BY_SCORE)
@pytest.mark.parametrize("kind", ["arbitrary", "noisy", "rising"])
def test_a_function_that_wrongly_claims_equivalence_ends(name, kind):
    frame, rng, calls = related(np.random.default_rng(0)), np.random.default_rng(0), itertools.count()
    for seed in range(3):

        @causal.score_equivalent
        def score(data, node, parents, seed=seed):
            values = {
                "arbitrary": arbitrary(seed, node, parents),
                "noisy": rng.normal(),
                "rising": next(calls),
            }
            return values[kind]

        assert run_to_its_end(name, frame, score=score).dag.edges


class Weights(NamedTuple):
    true: np.ndarray
    promised: np.ndarray


@dataclass(frozen=True)
class Misleading(causal.Score):
    """Each edge of the chain a - b - c - d is worth 1, and any other -1. The gains promise far too much."""

    promise: float

    def prepare(self, data, crew):
        true = np.where(np.abs(np.arange(4)[:, None] - np.arange(4)) == 1, 1.0, -1.0)
        state = Weights(true=true, promised=self.promise * (1 + np.random.default_rng(0).random((4, 4))))
        return Scorer(make_state=lambda: state, capacity=np.full(4, 3), cost=1e-6)


@implements(add_gains, Weights)
def promise_too_much(state, node, parents, gains):
    for other in range(len(gains)):
        gains[other] += state.promised[node, other]
    total = 0.0
    for parent in parents:
        total += state.true[node, parent]
    return total


FOUR = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 4)), columns=list("abcd"))


@pytest.mark.parametrize("name", ["ges", "xges", "hill_climb", "order_search", "k2"])
def test_scores_overrule_gains_that_promise_too_much(name):
    result = run_to_its_end(name, FOUR, score=Misleading(5), prior="uniform")
    assert brute.skeleton(result.graph) == brute.skeleton(DAG(["a --> b", "b --> c", "c --> d"]))
    assert result.score == 3


@pytest.mark.parametrize("name", BY_SCORE)
@pytest.mark.parametrize("promise", [math.nan, math.inf])
def test_gains_that_are_no_numbers_end(name, promise):
    assert math.isfinite(run_to_its_end(name, FOUR, score=Misleading(promise), prior="uniform").score)


def test_exact_search_refuses_a_score_that_rules_out_every_dag():
    def score(data, node, parents):
        return -math.inf if parents else 0.0

    with pytest.raises(causal.InputError, match="rules out every DAG"):
        causal.exact_search(FOUR, score=score, knowledge={"required": ["a --> b"]})


@pytest.mark.parametrize("name", [name for name in BY_SCORE if name != "exact_search"])
def test_after_the_time_limit_only_the_result_is_scored(name, monkeypatch):
    frame, calls = np.random.default_rng(0).normal(size=(50, 40)), []
    start = causal.extending.Crew.__init__

    def start_too_late(crew, *arguments, **options):
        start(crew, *arguments, **options)
        crew.stop[0] = True

    @causal.score_equivalent
    def score(data, node, parents):
        calls.append(node)
        return 0.0

    monkeypatch.setattr(causal.extending.Crew, "__init__", start_too_late)
    METHODS[name](frame, score=score, seconds=1)
    assert len(calls) == 40


@pytest.mark.parametrize("name", ["pc", "fci"])
def test_a_search_cut_short_keeps_only_the_best_of_too_many_edges(name, monkeypatch):
    monkeypatch.setattr(skeleton, "LATE_EDGES", 30)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(2000, 40)) + rng.normal(size=(2000, 1))).add_prefix("v")
    frame["v1"] += 5 * frame.v0
    result = METHODS[name](frame, test="fisher_z", seconds=1e-9, knowledge={"adjacent": [("v8", "v9")]})
    assert not result.finished
    assert len(result.graph.edges) <= 31
    assert {frozenset(("v0", "v1")), frozenset(("v8", "v9"))} <= brute.skeleton(result.graph)
    assert any("not ruled out" in note for note in result.notes)


@pytest.mark.parametrize("name", ["pc", "fci"])
def test_a_tiny_limit_still_tests_each_pair_once(name):
    frame = np.random.default_rng(0).normal(size=(200, 300))
    result = METHODS[name](frame, test="fisher_z", alpha=0.01, seconds=1e-9)
    assert result.tests_by_depth[0] == math.comb(300, 2)
    assert len(result.graph.edges) < 0.02 * math.comb(300, 2)


@pytest.mark.parametrize("name", ["hill_climb", "order_search"])
def test_ctrl_c_stops_a_small_search(name):
    METHODS[name](FOUR, score="bic")  # compiles
    timer = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        METHODS[name](FOUR, score="bic", restarts=10**9)
