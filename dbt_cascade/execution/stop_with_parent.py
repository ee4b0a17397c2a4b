"""A program that runs a command for as long as its own stdin stays open.

A task holds the other end of that pipe. The system closes it however the task ends, so even after
a SIGKILL no dbt keeps writing during the task's next attempt. Start this in a session of its own.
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
    signal.signal(signal.SIGINT, lambda *_: None)  # The child would inherit SIG_IGN.
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    while child.poll() is None:
        is_stdin_closed, _, _ = select.select([sys.stdin], [], [], _POLL_SECONDS)
        if is_stdin_closed:
            # On Ctrl-C dbt cancels its queries. The group includes any wrapper's children.
            os.killpg(os.getpid(), signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                child.wait(_GRACE_SECONDS)
            os.killpg(os.getpid(), signal.SIGKILL)
    return child.returncode if child.returncode >= 0 else 128 - child.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
