"""A program that runs a command for as long as its own stdin stays open.

A task holds the other end of that pipe. The system closes it however the task ends, so even a
SIGKILL leaves no dbt writing beside the task's next attempt. Start it in a session of its own.
"""

import os
import select
import signal
import subprocess
import sys
from contextlib import suppress

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 10


def main(command: list[str]) -> int:
    signal.signal(signal.SIGINT, lambda *_: None)  # Ignoring it would be inherited.
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    while child.poll() is None:
        is_cut_loose, _, _ = select.select([sys.stdin], [], [], _POLL_SECONDS)
        if is_cut_loose:
            # On Ctrl-C dbt cancels its queries. The group holds what a wrapper has started too.
            os.killpg(os.getpid(), signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                child.wait(_GRACE_SECONDS)
            os.killpg(os.getpid(), signal.SIGKILL)
    return child.returncode if child.returncode >= 0 else 128 - child.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
