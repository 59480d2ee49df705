"""A child process whose end is noticed at once."""

import time
from subprocess import Popen

_POLLS, _POLL_SECONDS = 20, 0.00005


class Child(Popen[bytes]):
    def wait(self, timeout: float | None = None) -> int:
        """A program closes its pipes an instant before it ends. `Popen` would then sleep a whole millisecond."""
        for _ in range(_POLLS if timeout else 0):
            if self.poll() is not None:
                break
            time.sleep(_POLL_SECONDS)
        return super().wait(timeout)
