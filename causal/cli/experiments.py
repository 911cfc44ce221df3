"""The commands that run experiment configs."""

import shlex
import sys
from collections.abc import Callable
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING

from causal.base.tables import to_text
from causal.cli.options import Flag, print_json

if TYPE_CHECKING:
    from causal.runner.run import Experiment

MOST_FAILURES_PRINTED = 5


def run(
    config: Path,
    /,
    *,
    out: Path | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    dry_run: Flag = False,
    retry: Flag = False,
    quick: Flag = False,
    only: str | None = None,
    json: Flag = False,
) -> int:
    """Run the experiment in a config, and write its tables, figures and report.

    Args:
        config: A YAML file. `causal init` writes one to start from.
        out: The folder for the results. By default, results/NAME.
        jobs: How many runs go at once, or -1 for one a core.
        scheduler: The address of a Dask scheduler, whose workers then do the runs.
        dry_run: Only check the config and count its runs.
        retry: Also repeat the runs that failed before.
        quick: Do fewer replicates, with wider tolerances for the claims, into results/NAME-quick.
        only: Repeat just this run of runs.csv, in the foreground, with no limits and nothing stored.
        json: Print the summary and the claims as one JSON object, in place of their tables.
    """
    from causal.runner import run as experiment

    if dry_run:
        print(experiment.dry_run(config, out, retry, quick))
        return 0
    if only is not None:
        graph, values = experiment.run_in_foreground(config, only)
        print(*graph.edges, sep="\n")
        print(*(f"{name}: {value}" for name, value in values.items()), sep="\n", file=sys.stderr)
        return 0
    try:
        done = experiment.run(config, out=out, n_jobs=jobs, scheduler=scheduler, retry=retry, quick=quick)
    except KeyboardInterrupt:
        print("Stopped. Finished runs are kept, and the same command goes on from here.", file=sys.stderr)
        raise
    if json:
        print_json({"summary": done.summary, "claims": done.claims})
    else:
        print_tables(done)
    print_failures(done, config)
    return 0 if (done.runs["status"] == "ok").any() else 1


def print_tables(done: "Experiment") -> None:
    from causal.runner.report import verdicts
    from causal.runner.report.tables import display
    from causal.runner.run import MOST_ROWS_PRINTED

    print(to_text(display(done.summary, MOST_ROWS_PRINTED)), flush=True)
    if len(claims := done.claims):
        causes = dict.fromkeys(filter(None, claims.loc[~claims["reproduced"], "note"]))
        print("", to_text(verdicts.display(claims)), "", *done.caveats, *causes, sep="\n")
        print(verdicts.tally(claims), flush=True)


def print_failures(done: "Experiment", config: Path) -> None:
    from causal.runner.report.outputs import failures
    from causal.runner.report.summary import headline

    for failure in failures(done.runs).head(MOST_FAILURES_PRINTED).to_dict("records"):
        print(
            f"{failure['method']} failed in {failure['count']:,} of its runs: {failure['error']}\n"
            f"  To repeat one: causal run {shlex.quote(str(config))} --only {failure['run']}",
            file=sys.stderr,
        )
    print(f"{headline(done.runs)}. The full report is {done.folder / 'report.html'}", file=sys.stderr)


def init(config: Path = Path("experiment.yaml"), /) -> None:
    """Write a config to start from, with a method of your own and a schema for editors.

    Args:
        config: The YAML file to write.
    """
    from causal.runner.starter import write_starter

    written = ", ".join(map(str, write_starter(config)))
    print(f"Wrote {written}. Next: causal run {shlex.quote(str(config))}", file=sys.stderr)


def schema() -> None:
    """Print the JSON schema of configs."""
    from causal.runner import starter

    print(dumps(starter.schema(), indent=1))


COMMANDS: tuple[Callable[..., int | None], ...] = (run, init, schema)
