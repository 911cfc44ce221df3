"""A progress bar for work that runs in kernels."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator

PATIENCE = 1.0  # seconds before a bar appears

Description = str | Callable[[], str]


def is_watched() -> bool:
    return sys.stderr.isatty() or "ipykernel" in sys.modules


@contextlib.contextmanager
def progress_bar(description: Description, total: float | None, done: Callable[[], float]) -> Iterator[None]:
    """Show on standard error how much is `done`. A thread of its own asks, so the work reports nothing."""
    finished = threading.Event()

    def show() -> None:
        if finished.wait(PATIENCE):
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

        text = TextColumn("{task.description}", markup=False)
        columns = text, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
        console = Console(stderr=True)
        with Progress(
            *columns, console=console, transient=True, auto_refresh=False, redirect_stdout=False
        ) as bar:
            task = bar.add_task("", total=total)
            while True:
                now = description if isinstance(description, str) else description()
                bar.update(task, description=now, completed=done(), refresh=True)
                if finished.wait(0.2):
                    return

    (thread := threading.Thread(target=show, daemon=True)).start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
