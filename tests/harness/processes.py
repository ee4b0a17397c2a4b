"""Run dbt or our command line in a process of its own, forked from one that has imported dbt.

That is the stock program, without the two seconds that importing dbt costs each time.
"""

import gc
import multiprocessing
import os
import pkgutil
import signal
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["dbt.cli.main", "dbt.adapters.duckdb", "dbt.adapters.postgres"])
PROGRAMS = {"dbt": "dbt.cli.main:cli", "dbt-cascade": "dbt_cascade.cli.main:cli"}
TIMEOUT_SECONDS = 240


@dataclass
class Finished:
    status: int
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr


class Running:
    """A process that a test can watch and signal."""

    def __init__(self, program, args, cwd, env):
        self._folder = tempfile.TemporaryDirectory()
        self._streams = [Path(self._folder.name, name) for name in ("stdout", "stderr")]
        for stream in self._streams:
            stream.touch()
        argv = [program, *map(str, args)]
        self._process = FORKS.Process(
            target=_main, args=(argv, cwd, {**os.environ, **env}, self._streams)
        )
        self._process.start()

    def prints(self, text):
        """Wait until it has printed `text`, or has ended without."""
        for _ in range(TIMEOUT_SECONDS * 50):
            is_alive = self._process.is_alive()
            if text in self._streams[0].read_text():
                return True
            if not is_alive:
                break
            self._process.join(0.02)
        return False

    def send(self, signal_number):
        os.kill(self._process.pid, signal_number)

    def wait(self):
        with self._folder:
            self._process.join(TIMEOUT_SECONDS)
            self._process.kill()
            self._process.join()
            return Finished(self._process.exitcode, *(s.read_text() for s in self._streams))


def _main(argv, cwd, env, streams):
    gc.disable()
    # A shell starts background jobs with SIGINT ignored, and their children inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for descriptor, stream in enumerate(streams, start=1):
        os.dup2(os.open(stream, os.O_WRONLY | os.O_CREAT), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = argv
    pkgutil.resolve_name(PROGRAMS[argv[0]])(argv[1:], prog_name=argv[0])
