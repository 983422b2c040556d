"""Helpers for the tests of the metadata server and its commands."""

import os
import queue
import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

PATIENCE_S = 60
SPOT_CHAOS = Path(sys.executable).with_name("spot-chaos")


def client(url):
    return httpx.Client(base_url=url, trust_env=False, verify=False, timeout=PATIENCE_S)


def eventually(find, what):
    """For what can only be polled."""
    deadline = time.monotonic() + PATIENCE_S
    while not (found := find()):
        assert time.monotonic() < deadline, f"waited {PATIENCE_S} s for {what}"
        time.sleep(0.02)
    return found


class Running:
    def __init__(self, process):
        self.process = process
        self.lines = []
        self._unread = queue.Queue()
        self.pump = threading.Thread(target=self._read)
        self.pump.start()

    def _read(self):
        for line in self.process.stdout:
            self.lines.append(line)
            self._unread.put(line)
        self._unread.put(None)

    def says(self, pattern):
        """The match in the next line that has one."""
        try:
            while line := self._unread.get(timeout=PATIENCE_S):
                if found := re.search(pattern, line):
                    return found
        except queue.Empty:
            pass
        raise AssertionError(f"no line matches {pattern!r}:\n{''.join(self.lines)}")

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE_S)


@contextmanager
def running(*command, env=None):
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=os.environ | (env or {}), **output) as process:
        started = Running(process)
        try:
            yield started
        finally:
            try:
                started.stop()
            finally:
                process.kill()
                started.pump.join(PATIENCE_S)
