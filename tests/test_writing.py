"""A file is replaced only once its new content is whole."""

import contextlib
import re
import resource
from pathlib import Path

import pytest

import causal
from causal.base.files import write_file

GRAPH = causal.DAG([f"variable{i} --> variable{i + 1}" for i in range(5)])


@contextlib.contextmanager
def full_disk():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.fixture(scope="module")
def writers():
    posterior = causal.exact_posterior(causal.simulate_data(GRAPH, 100, seed=0).data)
    knowledge = causal.Knowledge(required=GRAPH.edges)
    return {
        "graph.json": lambda path: causal.write_graph(GRAPH, path),
        "graph.svg": lambda path: causal.draw(GRAPH, path),
        "knowledge.yaml": lambda path: causal.write_knowledge(knowledge, path),
        "network.bif": lambda path: causal.write_network(causal.load_network("asia"), path),
        "run.npz": posterior.save,
        "edges.png": lambda path: posterior.plot(path=path),
    }


@pytest.mark.parametrize(
    "name", ["graph.json", "graph.svg", "knowledge.yaml", "network.bif", "run.npz", "edges.png"]
)
def test_a_failed_write_keeps_the_old_file(tmp_path, writers, name):
    writers[name](path := tmp_path / name)
    before = path.read_bytes()
    with pytest.raises(OSError, match=name), full_disk():
        writers[name](path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_links_and_permissions_stay(tmp_path):
    (file := tmp_path / "private").touch(0o600)
    (link := tmp_path / "link").symlink_to(file)
    write_file(link, "new")
    assert link.is_symlink() and file.read_text() == "new"
    assert file.stat().st_mode & 0o777 == 0o600


def test_nothing_writes_a_file_in_another_way():
    package = Path(causal.__file__).parent
    pattern = re.compile(r"\.write_(text|bytes)\(|open\(.*['\"][wxa]b?['\"]")
    writing = {
        "/".join(path.parts[-2:]) for path in package.rglob("*.py") if pattern.search(path.read_text("utf-8"))
    }
    assert writing <= {"base/files.py", "workers/meter.py", "workers/worker.py"}  # a setting and a pipe
