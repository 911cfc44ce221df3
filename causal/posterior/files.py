"""The posterior's file: a NumPy archive of plain arrays, with a header in JSON."""

import dataclasses
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from causal.base.errors import InputError
from causal.base.files import write_file
from causal.graph.edges import ARROW, Edge
from causal.graph.knowledge import as_knowledge
from causal.graph.targets import as_targets
from causal.posterior.diagnostics import Diagnostics
from causal.posterior.draws import Draws
from causal.posterior.posterior import Exact, Posterior
from causal.posterior.state import CHAINS, State
from causal.scores.catalogue import SCORES, as_score
from causal.scores.priors import PRIORS, EdgeProbabilities, as_prior

FORMAT, VERSION = "causal-posterior", 1


def write_posterior(posterior: Posterior, path: str | Path) -> None:
    draws, state, exact = posterior._draws, posterior._state, posterior._exact
    model = {
        key: described(posterior.options[key], kinds) for key, kinds in (("score", SCORES), ("prior", PRIORS))
    }
    header = {
        "format": FORMAT,
        "version": VERSION,
        "nodes": posterior.nodes,
        "variables": posterior._names,
        "targets": posterior.targets,
        "knowledge": dataclasses.asdict(posterior.knowledge),
        "options": posterior.options | model,
        "notes": posterior.notes,
    }
    arrays: dict[str, Any] = {"edges": draws.edges, "starts": draws.starts, "scores": draws.scores}
    if exact:
        header |= {"log_total": exact.log_total, "log_evidence": posterior.log_evidence}
        arrays |= {f"exact_{feature}": matrix for feature, matrix in exact.probabilities.items()}
    if state and posterior.diagnostics:
        header["diagnostics"] = dataclasses.asdict(posterior.diagnostics)
        arrays |= {f"state_{part}": value for part, value in state._asdict().items()}
    text = json.dumps(header, default=lambda number: number.item())
    np.savez_compressed(archive := io.BytesIO(), header=text, **arrays)
    write_file(path, archive.getvalue())


def described(choice: Any, kinds: Mapping[str, Any]) -> dict[str, Any] | None:
    """A score or a prior as a config would give it, or None if it is the user's own code."""
    for name, kind in kinds.items():
        if type(choice) is kind is EdgeProbabilities:
            arrows = {str(Edge(a, ARROW, b)): chance for (a, b), chance in choice.arrows().items()}
            return {"name": name, "probabilities": arrows, "default": choice.default}
        if type(choice) is kind:
            return {"name": name, **dataclasses.asdict(choice)}
    return None


def read_posterior(path: str | Path) -> Posterior:
    """Read what `Posterior.save` wrote."""
    with Path(path).open("rb") as file:
        try:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            header = json.loads(str(archive["header"]))
            require(header["format"] == FORMAT)
            if header["version"] != VERSION:
                raise InputError(f"This release reads posterior format {VERSION}, not {header['version']!r}.")
            return from_archive(header, dict(archive))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError):
            raise InputError(f"{path} is not a saved posterior, or it is damaged.") from None


def from_archive(header: dict[str, Any], arrays: dict[str, Any]) -> Posterior:
    """Kernels check no bounds, so what they index by is checked here."""
    nodes, names, options = tuple(header["nodes"]), tuple(header["variables"]), header["options"]
    size, starts = len(names), arrays["starts"].astype(np.int64)
    draws = Draws(size, arrays["edges"].astype(np.uint32), starts, arrays["scores"].astype(np.float64))
    require(set(names) <= set(nodes) and draws.edges.max(initial=0) < size**2 and len(draws.scores) > 0)
    require(starts.shape == (len(draws.scores) + 1,) and starts[0] == 0 and starts[-1] == len(draws.edges))
    require(np.diff(starts).min() >= 0)
    options |= {
        key: options[key] and build(options[key]) for key, build in (("score", as_score), ("prior", as_prior))
    }
    about = (
        nodes,
        as_targets(header["targets"]),
        as_knowledge(header["knowledge"]),
        options,
        tuple(header["notes"]),
    )
    if options["method"] == "exact":
        known = {
            key.removeprefix("exact_"): matrix for key, matrix in arrays.items() if key.startswith("exact_")
        }
        exact = Exact(known, header["log_total"], header["log_total"] - header["log_evidence"])
        return Posterior(*about, names, draws, _exact=exact)
    state = State(*(arrays[f"state_{part}"][()] for part in State._fields))
    require(state.parents.shape == (CHAINS, len(state.betas), size, -(-size // 64)))
    require(state.streams.shape == (CHAINS, 1) and state.visited.shape == (size, size) and state.spacing > 0)
    state = state._replace(sweeps=int(state.sweeps), spacing=int(state.spacing))
    return Posterior(*about, names, draws, Diagnostics(**header["diagnostics"]), state)


def require(holds: object) -> None:
    if not holds:
        raise ValueError
