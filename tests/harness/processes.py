"""Free ports, waiting, and child processes that are always ended."""

import os
import random
import socket
import subprocess
import sys
import time

SAUCEPAN = [sys.executable, "-m", "saucepan"]
_ports = random.SystemRandom()


def free_port():
    """Below the ephemeral range, so that no client takes the port while its server restarts."""
    while True:
        port = _ports.randrange(10_000, 32_000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port


def wait_for(condition, what, seconds=60, ignoring=()):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if result := condition():
                return result
        except ignoring:
            pass
        time.sleep(0.05)
    raise TimeoutError(f"gave up waiting for {what}")


def environment(**variables):
    """The caller's environment, without anything that would point a test at a real service."""
    kept = {
        k: v
        for k, v in os.environ.items()
        if not k.startswith(("SAUCEPAN_", "OPENAI_", "OTEL_", "LANGSMITH_", "LANGCHAIN_"))
    }
    return kept | {"COLUMNS": "200", "NO_PROXY": "*"} | {name: str(value) for name, value in variables.items()}


def saucepan(*arguments, cwd=None, **variables):
    command = [*SAUCEPAN, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=environment(**variables), timeout=240)


class Process:
    """A server that can be killed and started again. Its output goes to `log`."""

    def __init__(self, command, log, ready, env=None, cwd=None):
        self.command, self.log, self._ready, self._env, self._cwd = list(map(str, command)), log, ready, env, cwd
        self.popen = None

    def start(self):
        with open(self.log, "ab") as output:
            self.popen = subprocess.Popen(self.command, stdout=output, stderr=output, env=self._env, cwd=self._cwd)
        try:
            wait_for(lambda: self.popen.poll() is not None or self._ready(), self.command[0], ignoring=Exception)
            assert self.popen.poll() is None, self.log.read_text()
        except BaseException:
            self.kill()
            raise
        return self

    def kill(self):
        self.popen.kill()
        self.popen.wait()

    def stop(self):
        self.popen.terminate()
        try:
            self.popen.wait(20)
        except subprocess.TimeoutExpired:
            self.kill()

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()
