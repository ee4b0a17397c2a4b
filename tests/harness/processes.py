"""Run dbt or our command line in a process of its own, forked from one that has imported dbt.

That is the stock program, without the two seconds that importing dbt costs each time.
"""

import gc
import multiprocessing
import os
import pkgutil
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


def run(program, args, cwd, env):
    argv = [program, *map(str, args)]
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, "stdout"), Path(folder, "stderr")]
        process = FORKS.Process(target=_main, args=(argv, cwd, {**os.environ, **env}, streams))
        process.start()
        process.join(TIMEOUT_SECONDS)
        process.kill()
        process.join()
        return Finished(process.exitcode, *(stream.read_text() for stream in streams))


def _main(argv, cwd, env, streams):
    gc.disable()
    for descriptor, stream in enumerate(streams, start=1):
        os.dup2(os.open(stream, os.O_WRONLY | os.O_CREAT), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = argv
    pkgutil.resolve_name(PROGRAMS[argv[0]])(argv[1:], prog_name=argv[0])
