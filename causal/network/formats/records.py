"""Networks as JSON: our own format, which holds every kind of distribution, and pgmpy's Gaussian one."""

import json
import math
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from causal.base.checks import require_known
from causal.base.errors import InputError
from causal.graph.graphs import PDAG
from causal.graph.io.formats import json as graph_json
from causal.network.distributions.conjugate import Gamma, Normal
from causal.network.distributions.cpds import Gaussian, LinearGaussian, Table, as_numbers, is_discrete
from causal.network.distributions.structured import ConditionalGaussian, Deterministic, Logistic, NoisyOr
from causal.network.network import Network

FORMAT = "causal-network"
VERSIONS = (1, 2)  # the second has notes, intervals, and the class as a whole graph record


def to_label(state: Any) -> Any:
    """A state in JSON's terms. One such as a date becomes its text, by which it still matches."""
    if isinstance(state, pd.Interval) and isinstance(state.left, Real):
        left, right = (
            None if math.isinf(end) else np.asarray(end).item() for end in (state.left, state.right)
        )
        return {"left": left, "right": right, "closed": state.closed}
    return state if isinstance(state, str | int | float) else str(state)


def from_label(label: Any) -> Any:
    if not isinstance(label, dict):
        return label
    left = -math.inf if label["left"] is None else label["left"]
    right = math.inf if label["right"] is None else label["right"]
    return pd.Interval(left, right, label["closed"])


def to_record(node: str, network: Network) -> dict[str, Any]:
    cpd = network.cpds[node]
    record: dict[str, Any] = {"name": node, "parents": cpd.parents}
    if is_discrete(cpd):
        record["states"] = labels = list(map(to_label, cpd.states))
        if len(set(map(from_label, labels))) < len(labels):
            raise InputError(f"Two states of {node!r} are the same as text.")
    if node in network.ties:
        record["tie"] = network.ties[node]
    match cpd:
        case Deterministic():
            return record | {"type": "deterministic", "results": cpd.probabilities.argmax(axis=-1).tolist()}
        case Table():
            return record | {"type": "table", "probabilities": cpd.probabilities.tolist()}
        case NoisyOr():
            active = [network.states[parent][on] for parent, on in zip(cpd.parents, cpd.on, strict=True)]
            return record | {
                "type": "noisy_or",
                "failures": cpd.q.tolist(),
                "leak": cpd.leak,
                "active": list(map(to_label, active)),
            }
        case Logistic():
            return record | {"type": "logistic", "coefficients": cpd.coefficients.tolist()}
        case Gamma():
            return record | {"type": "gamma", "shape": cpd.shape, "rate": cpd.rate}
        case Normal():
            return record | {
                "type": "normal",
                "weights": cpd.weights,
                "precision": cpd.precision,
                "intercept": cpd.intercept,
            }
        case Gaussian():
            numbers = {"coefficients": cpd.coefficients.tolist(), "variances": cpd.variances.tolist()}
            return record | {"type": "gaussian", **numbers}
    raise InputError(f"The distribution of {node!r} is a {type(cpd).__name__}, which can't be written.")


def from_record(record: dict[str, Any], states: dict[str, tuple[Any, ...]]) -> Any:
    own, parents = states[record["name"]], record["parents"]
    require_known("parent", [parent for parent in parents if parent not in states], states, InputError)

    def by_parent(field: str) -> dict[str, Any]:
        return dict(zip(parents, record[field], strict=True))

    match record["type"]:
        case "table":
            return Table(own, as_numbers("The probabilities", record["probabilities"]), parents)
        case "deterministic":
            return Deterministic.from_positions(own, record["results"], parents)
        case "noisy_or":
            active = {parent: from_label(label) for parent, label in by_parent("active").items()}
            return NoisyOr(by_parent("failures"), record["leak"], own, active)
        case "logistic":
            blank = Logistic(own, {parent: {} if states[parent] else 0 for parent in parents})
            blank = blank.bind({parent: states[parent] for parent in parents if states[parent]})
            return blank.with_coefficients(
                as_numbers("The coefficients", record["coefficients"]).reshape(blank.coefficients.shape)
            )
        case "gamma":
            return Gamma(record["shape"], record["rate"])
        case "normal":
            names = [*parents] if record["precision"] is None else [*parents, record["precision"]]
            return Normal(
                dict(zip(names[:-1], record["weights"], strict=True)), names[-1], record["intercept"]
            )
        case "gaussian":
            coefficients, variances = (
                as_numbers(f"The {key}", record[key]) for key in ("coefficients", "variances")
            )
            if (
                coefficients.shape != (*variances.shape, len(parents) - variances.ndim + 1)
                or (variances < 0).any()
            ):
                raise InputError("It needs an intercept, weights and a variance of at least 0 for each case.")
            kind = ConditionalGaussian if variances.ndim else LinearGaussian
            return kind.from_arrays(parents, coefficients, variances)
    raise InputError(f"The type {record['type']!r} is unknown.")


def write(network: Network) -> str:
    """With a line for each node."""
    head: dict[str, Any] = {"format": FORMAT, "version": VERSIONS[-1], "notes": network.notes}
    if network.equivalence is not None:
        head["equivalence"] = graph_json.to_record(network.equivalence)
    nodes = ",\n".join(json.dumps(to_record(node, network), ensure_ascii=False) for node in network.cpds)
    return f'{json.dumps(head, ensure_ascii=False)[:-1]}, "nodes": [\n{nodes}\n]}}\n'


def read(content: bytes) -> Network:
    text = content.decode("utf-8-sig")
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: {error.msg}.") from None
    except (RecursionError, ValueError) as error:
        raise InputError(f"{error}.") from None
    if not isinstance(document, dict) or "format" not in document:
        return parse_gaussian(document)
    if document["format"] != FORMAT or document.get("version") not in VERSIONS:
        found = f"{document['format']!r}, version {document.get('version')!r}"
        raise InputError(f"the format is {found}, and this release reads {FORMAT!r} up to {VERSIONS[-1]}.")
    place, cpds = "the list of nodes", {}
    try:
        records = document["nodes"]
        states = {record["name"]: tuple(map(from_label, record.get("states", ()))) for record in records}
        for record in records:
            place = f"the node {record['name']!r}"
            if record["name"] in cpds:
                raise InputError("It is listed twice.")
            cpds[record["name"]] = from_record(record, states)
        place = "the network"
        ties = {record["name"]: str(record["tie"]) for record in records if "tie" in record}
        notes = map(str, document.get("notes", ()))
        return Network(cpds, ties=ties, equivalence=read_class(document, cpds), notes=notes)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"The field {error} is missing." if isinstance(error, KeyError) else error
        raise InputError(f"in {place}: {cause}") from None


def read_class(document: dict[str, Any], nodes: Iterable[str]) -> PDAG | None:
    if (record := document.get("equivalence")) is None:
        return None
    graph = PDAG(record, nodes) if document["version"] == 1 else graph_json.from_record(record)
    if not isinstance(graph, PDAG):
        raise InputError("Its equivalence class must be a PDAG.")
    return graph


def parse_gaussian(record: Any) -> Network:
    """The JSON in which pgmpy keeps the Gaussian networks of Scutari's repository."""
    cpds = {}
    try:
        for node in record["nodes"]:
            cpd = record["cpds"][node]
            weights = {parent: cpd["coefficients"][parent][0] for parent in cpd["parents"]}
            cpds[node] = LinearGaussian(weights, cpd["coefficients"]["(Intercept)"][0], cpd["variance"][0])
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"a Gaussian network needs nodes, and cpds with parents, coefficients and variance ({error!r})."
        ) from None
    return Network(cpds)
