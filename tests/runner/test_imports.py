"""Each plug-in runs its own code, and runs again when any of that code changes."""

import importlib
from pathlib import Path

import pytest

import causal
from causal.runner.plan.plan import Plan

DATA = {"graph": {"nodes": 4, "degree": 1}, "rows": 50}
METHOD = """
import os, sys
import helper
sys.path.insert(0, os.path.join(os.path.dirname(__file__), "lib"))
import tool

def learn(data):
    import late
    return {"graph": causal.DAG([]), "helper": helper.VALUE, "tool": tool.VALUE, "late": late.VALUE}
def metric_value(estimate):
    import late
    return helper.VALUE + late.VALUE
def table():
    import pandas
    return pandas.DataFrame({f"column{helper.VALUE}": [0.5, 1.5, 0.7, 2.2]})
import causal
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def run(config):
    return causal.run({"data": DATA, "figures": []} | config, out="out", progress=False)


def test_plug_ins_get_their_own_modules_of_one_name():
    for value, folder in enumerate(("old", "new", "source"), 1):
        write({f"{folder}/{name}.py": f"VALUE = {value}" for name in ("helper", "late", "lib/tool")})
        write({f"{folder}/method.py": METHOD})

    def call(folder, function):
        return {"use": f"{folder}/method.py:{function}", "depends": [f"{folder}/lib"]}

    done = run(
        {
            "data": {"generator": call("source", "table")},
            "replicates": 2,
            "methods": {folder: call(folder, "learn") for folder in ("old", "new")},
            "metrics": ["reported:helper", "reported:tool", "reported:late", call("new", "metric_value")],
        }
    )
    values = done.runs[["helper", "tool", "late", "metric_value"]].to_numpy().tolist()
    assert values == [[1, 1, 1, 4], [2, 2, 2, 4]] * 2
    assert {graph.nodes for graph in done.graphs().values()} == {("column3",)}


def test_one_method_cannot_mix_two_modules_of_one_name():
    write({f"{folder}/{name}.py": "import helper" for folder in "ab" for name in ("helper", "code_of")})
    with pytest.raises(causal.InputError, match=r"methods\.ges: .* two different modules called helper"):
        Plan({"data": DATA, "methods": {"ges": {"score": "a/code_of.py:f", "prior": "b/code_of.py:g"}}})


def test_an_edit_to_anything_that_was_imported_reruns_just_its_user(tmp_path, monkeypatch):
    reach = f"import sys; sys.path.insert(0, {str(tmp_path / 'far')!r})\n"
    write(
        {
            "by_path.py": reach + "def f(data):\n    import distant\n    return {'x': distant.VALUE}",
            "indirect.py": "import first\ndef f(data):\n    return {'x': first.VALUE}",
            "failing.py": reach + "import divisor\ndef f(data):\n    return {'x': 1 / divisor.VALUE}",
            "judge.py": reach + "import scale\ndef size(estimate):\n    return scale.VALUE",
            "on_path/first.py": "from second import VALUE",
        }
    )
    values = {"far/distant.py": 1, "on_path/second.py": 2, "far/divisor.py": 0, "far/scale.py": 3}
    write({name: f"VALUE = {value}" for name, value in values.items()})
    monkeypatch.syspath_prepend(tmp_path / "on_path")
    methods = {name: {"use": f"{name}.py:f"} for name in ("by_path", "indirect", "failing")}
    config = {"methods": methods | {"empty": {}}, "metrics": ["reported:x", "judge.py:size"]}
    assert run(config).runs["status"].tolist() == ["ok", "ok", "error", "ok"]
    assert run(config).executed == 0

    write({"far/distant.py": "VALUE = 10"})
    done = run(config)
    assert (done.executed, done.runs["x"][0]) == (1, 10)

    write({"on_path/second.py": "VALUE = 20", "far/divisor.py": "VALUE = 0.5", "far/scale.py": "VALUE = 30"})
    done = run(config)
    assert (done.executed, done.runs["x"][:3].tolist(), done.runs["size"][3]) == (2, [10, 20, 2], 30)


def test_a_run_is_not_kept_for_a_module_that_was_edited_while_it_ran(tmp_path):
    method = f"""
import pathlib, sys
sys.path.insert(0, {str(tmp_path / "far")!r})
def f(data):
    import distant, time
    time.sleep(0.05)
    pathlib.Path(distant.__file__).write_text("VALUE = 22")
    return {{"x": distant.VALUE}}
"""
    write({"method.py": method, "far/distant.py": "VALUE = 1"})
    config = {"methods": {"m": {"use": "method.py:f"}}, "metrics": ["reported:x"]}
    assert [run(config).runs["x"][0] for _ in range(2)] == [1, 22]


def test_mending_a_module_that_failed_to_import_repeats_the_run(tmp_path, monkeypatch):
    kinds = ("raising", "misspelt", "absent")
    for kind in kinds:
        write({f"uses_{kind}.py": f"def f(data):\n    return {{'x': __import__({kind!r}).VALUE}}"})
    write({"on_path/raising.py": "VALUE = 1 / 0", "on_path/misspelt.py": "VALUE = = 1"})
    monkeypatch.syspath_prepend(tmp_path / "on_path")
    config = {"methods": {kind: {"use": f"uses_{kind}.py:f"} for kind in kinds}, "metrics": ["reported:x"]}
    assert run(config).runs["status"].tolist() == ["error"] * 3
    assert run(config).executed == 0
    write({f"on_path/{kind}.py": "VALUE = 7" for kind in kinds})
    importlib.invalidate_caches()
    assert run(config).runs["x"].tolist() == [7, 7, 7]
