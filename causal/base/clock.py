"""The clock of time limits and timings, which stands still while kernels are compiled."""

import threading
import time


class Clock:
    """Pauses nest, and may come from any thread."""

    def __init__(self) -> None:
        self.pauses = 0
        self.paused_since = 0.0
        self.paused_for = 0.0  # seconds, in the pauses that have ended
        self.lock = threading.Lock()

    def pause(self) -> None:
        with self.lock:
            if not self.is_paused:
                self.paused_since = time.perf_counter()
            self.pauses += 1

    def resume(self) -> None:
        with self.lock:
            if self.pauses == 1:
                self.paused_for += time.perf_counter() - self.paused_since
            self.pauses = max(self.pauses - 1, 0)

    @property
    def is_paused(self) -> bool:
        return self.pauses > 0

    def now(self) -> float:
        """In seconds."""
        with self.lock:
            return (self.paused_since if self.is_paused else time.perf_counter()) - self.paused_for


clock = Clock()
