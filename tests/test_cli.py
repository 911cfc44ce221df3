import os
import subprocess
import sys

import pytest

import causal
from causal.cli import main
from tests import brute


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = brute.linear_rows(causal.DAG(["a --> b", "b --> c"]), 500, regimes=[[], ["a"]], kind="shift")
    frame.to_csv("experiments.csv", index=False)
    frame[:500].drop(columns="target").to_csv("table.csv", index=False)


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [
        ("table.csv", "a --- b\nb --- c\n"),
        ("table.csv --method pc --set alpha=1e-3", "a --- b\nb --- c\n"),
        ("experiments.csv --method ges --targets target", "a --> b\nb --> c\n"),
        ("table.csv --method ges --set score.penalty=1e4 --set score=bic", ""),
        ("table.csv --method pc --knowledge known.yaml", "b --> a\nc --> b\n"),
    ],
)
def test_learn_prints_an_edge_a_line(table, tmp_path, capsys, arguments, printed):
    (tmp_path / "known.yaml").write_text("tiers: [[c], [b]]")
    assert main(["learn", *arguments.split(), "-o", "graph.json"]) == 0
    output = capsys.readouterr()
    assert output.out == printed
    assert "3 continuous" in output.err
    assert causal.read_graph("graph.json") == causal.PDAG(printed.splitlines(), list("abc"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv", "absent.csv: No such file"),
        ("table.csv --method gess", "Did you mean 'ges'"),
        ("table.csv --method pc --set alpah=0.1", "Did you mean 'alpha'"),
        ("table.csv --method pc --set alpha=2", "between 0 and 1"),
        ("table.csv --method pc --set alpha", "KEY=VALUE"),
        ("table.csv --method ges --set score=bdeu", "needs categorical"),
        ("table.csv --targets knockout", "Unknown column 'knockout'"),
        ("table.csv --knowledge table.csv", "YAML"),
        ("table.csv -o table.csv", "over the input"),
        ("table.csv -o nowhere/graph.txt", "folder that exists"),
        ("table.csv --bogus", "--bogus"),
    ],
)
def test_mistakes_get_a_message_and_status_2(table, capsys, arguments, message):
    assert main(["learn", *arguments.split()]) == 2
    output = capsys.readouterr()
    assert message in output.err
    assert output.out == ""


def run_python(*arguments, **variables):
    environment = os.environ | variables | {"PYTHONPATH": str(brute.REFERENCE.parents[1])}
    return subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True, check=True
    )


def test_help_imports_nothing_heavy():
    imported = run_python("-X", "importtime", "-m", "causal", "--help").stderr
    assert "cyclopts" in imported
    assert not any(name in imported for name in ("numpy", "pandas", "numba"))


def test_hash_seed_decides_nothing(table):
    arguments = ("-m", "causal", "learn", "table.csv", "--method", "hill_climb")
    assert {run_python(*arguments, PYTHONHASHSEED=seed).stdout for seed in "12"} == {"a --- b\nb --- c\n"}
