"""The Chromium on PATH, for the tests, the benchmark and the screenshot."""

import shutil
from contextlib import contextmanager

FLAGS = ["--disable-gpu", "--disable-lcd-text"]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        raise RuntimeError("there is no chromium on PATH. Install it: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)
