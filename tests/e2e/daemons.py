"""Helpers for running third-party servers on loopback."""

import random
import socket
import time
from collections.abc import Callable

_allocated_ports: set[int] = set()


def find_free_port() -> int:
    """Returns a port below the ephemeral range, so that it stays free across a restart."""
    while True:
        port = random.SystemRandom().randrange(10000, 30000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        if port not in _allocated_ports:
            _allocated_ports.add(port)
            return port


def wait_until(
    condition: Callable[[], object], description: str = "the condition", timeout_seconds: int = 60
) -> None:
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"timed out after {timeout_seconds} s waiting for {description}")
        time.sleep(0.02)
