"""Our searches beside the installed peers: their ratio in time, and their quality."""

import collections
import math
import statistics
from pathlib import Path

import joblib
import pandas as pd

from experiments.benchmark.measure import distance, run_ours, run_peer, score_of
from experiments.benchmark.rows import TABLES


def report(table: str, seeds: int, only: str, timeout: float, cache: Path | None) -> None:
    peer_run = joblib.Memory(cache, verbose=0).cache(run_peer)
    totals: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    print(
        "| Search | Workload | Peer | Ours, s | Peer, s | Ratio | Target | Our SHD | Peer's SHD "
        "| SHD less peer's | Score less peer's |"
    )
    print("|---" * 11 + "|")
    for row in TABLES[table]:
        if only not in f"{row.method} {row.workload.name}":
            continue
        records = collections.defaultdict(list)
        for dataset in map(row.workload.draw, range(seeds)):
            ours = run_ours(row.method, row.options, dataset)
            our_shd, our_score = (
                distance(ours.edges, dataset, is_pag=row.method == "fci"),
                score_of(ours.edges, dataset, row.options),
            )
            for peer in (peer for peer in row.peers if peer.installed):
                theirs = peer_run(peer.package, peer.options, dataset.frame, timeout)
                if theirs.edges is not None:
                    shd, score = (
                        distance(theirs.edges, dataset, peer.gives_dag, row.method == "fci"),
                        score_of(theirs.edges, dataset, row.options),
                    )
                    records[str(peer)].append((ours.seconds, theirs.seconds, our_shd, shd, our_score - score))
        if not records:
            print(
                f"| {row.method} | {row.workload.name} | none | {ours.seconds:.3f} | | | | {our_shd} | | | |"
            )
        for name, runs in records.items():
            frame = pd.DataFrame(runs, columns=["ours", "theirs", "our_shd", "shd", "gain"])
            mean = frame.mean()
            cells = [row.method, row.workload.name, name, f"{mean.ours:.3g}", f"{mean.theirs:.3g}"]
            cells += [
                f"{mean.theirs / mean.ours:.1f}",
                f"{row.target}",
                f"{mean.our_shd:.1f}",
                f"{mean.shd:.1f}",
            ]
            print(
                "|",
                " | ".join([*cells, paired(frame.our_shd - frame.shd), paired(frame.gain)]),
                "|",
                flush=True,
            )
            totals[name].update(frame.sum().to_dict())
    for name, total in totals.items() if table not in ("searches", "others") else ():
        print(
            f"\nIn all, where {name} finished: SHD {total['our_shd']:.0f} against {total['shd']:.0f}, "
            f"in {total['ours']:.0f} s against {total['theirs']:.0f} s."
        )


def paired(differences: pd.Series) -> str:
    """The mean and its standard error."""
    if differences.isna().any():
        return ""
    error = statistics.stdev(differences) / math.sqrt(len(differences)) if len(differences) > 1 else None
    return f"{differences.mean():+.1f}" + ("" if error is None else f" ± {error:.1f}")
