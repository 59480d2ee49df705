"""A child process whose end is noticed at once."""

import time
from subprocess import Popen

_GLANCES, _GLANCE_SECONDS = 20, 0.00005


class Child(Popen[bytes]):
    def wait(self, timeout: float | None = None) -> int:
        """A program closes its pipes an instant before it ends. `Popen` would then sleep a whole millisecond."""
        for _ in range(_GLANCES if timeout else 0):
            if self.poll() is not None:
                break
            time.sleep(_GLANCE_SECONDS)
        return super().wait(timeout)
