"""Clocks and tables for the benchmarks."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

PROGRAMS = Path(sys.executable).parent
# A process starts with its parent's peak memory, so a small one stands between.
METER = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.call(sys.argv[1:])
seconds, usage = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
print(chr(0), status, seconds, usage.ru_maxrss, file=sys.stderr)
"""


@dataclass
class Timed:
    seconds: float
    peak_mb: float
    stdout: str
    stderr: str


def run(command, cwd=None, statuses=(0,)):
    """Time a whole process, start-up and exit included."""
    env = {**os.environ, "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"}
    metered = [sys.executable, "-c", METER, *command]
    finished = subprocess.run(metered, cwd=cwd, env=env, capture_output=True, text=True, check=True)
    stderr, _, figures = finished.stderr.rpartition("\0")
    status, seconds, peak_kb = map(float, figures.split())
    if status not in statuses:
        raise RuntimeError(
            f"{command} exited with {status:.0f}:\n{finished.stdout[-3000:]}{stderr}"
        )
    return Timed(seconds, peak_kb / 1024, finished.stdout, stderr)


def seconds_of(function, repeats=3):
    """The median time of calling `function`."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        function()
        times.append(time.perf_counter() - began)
    return median(times)


def duration(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def header(*columns):
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
