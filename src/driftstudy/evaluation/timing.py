"""CPU time, less the time that numba spends compiling or loading kernels."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event


class Stopwatch(event.Listener):
    def __init__(self) -> None:
        self.seconds, self._depth = 0.0, 0

    @contextmanager
    def running(self) -> Iterator[None]:
        self.seconds -= time.process_time()
        with event.install_listener("numba:compiler_lock", self):
            yield
        self.seconds += time.process_time()

    def on_start(self, _: Any) -> None:
        if self._depth == 0:
            self.seconds += time.process_time()
        self._depth += 1

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        if self._depth == 0:
            self.seconds -= time.process_time()
