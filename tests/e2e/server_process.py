"""A real server process on a free loopback port, for tests and benchmarks."""

import contextlib
import json
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

ADMIN_TOKEN = "the-admin-token-of-test-servers-0123456789"


def get_clean_environment() -> dict[str, str]:
    """Returns this process's environment without TERRANE_* flags, except a free HTTP port."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("TERRANE_")}
    return inherited | {"TERRANE_HTTP": "127.0.0.1:0"}


class ServerProcess:
    """Starts `command` and waits until it logs its gRPC address.

    Unless `environment` or `command` overrides them, it uses ADMIN_TOKEN, a temporary data
    directory and a free HTTP port.
    """

    def __init__(self, command: Sequence[str | Path], **environment: str) -> None:
        self._log = tempfile.NamedTemporaryFile()
        self._data = tempfile.TemporaryDirectory()
        environment = {"TERRANE_TOKEN": ADMIN_TOKEN, "TERRANE_DATA": self._data.name} | environment
        self.data_directory = Path(environment["TERRANE_DATA"])
        self.process = subprocess.Popen(
            command, stderr=self._log, env=get_clean_environment() | environment
        )
        deadline = time.monotonic() + 30
        while not (match := re.search(r"serving gRPC on (\S+)\s", self.read_log())):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise RuntimeError(f"the server did not start:\n{self.read_log()}")
            time.sleep(0.01)
        self.address = match[1]

    @property
    def http(self) -> str:
        """The HTTP port's HOST:PORT."""
        return str(re.findall(r"serving HTTP on (\S+)", self.read_log())[0])

    def __enter__(self) -> "ServerProcess":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self._log.close()
        self._data.cleanup()

    @contextlib.contextmanager
    def suspend(self) -> Iterator[None]:
        """Stops the process, so that it later finds all input of the block pending at once."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def read_log(self) -> str:
        return Path(self._log.name).read_text(errors="replace")

    def _send_request(self, http_method: str, path: str, body: str | None = None) -> str:
        headers = {"content-type": "application/json", "authorization": f"Bearer {ADMIN_TOKEN}"}
        with contextlib.closing(HTTPConnection(self.http, timeout=60)) as connection:
            connection.request(http_method, path, body, headers)
            response = connection.getresponse()
            text = response.read().decode()
        if response.status != 200:
            raise RuntimeError(f"{path}: {text}")
        return text

    def call(self, method: str, request: dict[str, Any]) -> Any:
        """Calls `method`, such as "WorldService/ListWorlds", as the admin."""
        return json.loads(self._send_request("POST", f"/terrane.v1.{method}", json.dumps(request)))

    def get_metrics(self) -> dict[str, float]:
        """Returns samples by name and labels, such as `terrane_chunks_total{source="cache"}`."""
        lines = self._send_request("GET", "/metrics").splitlines()
        samples = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in samples}

    def get_cpu_seconds(self) -> float:
        """Returns the user and system time of all threads."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().split(") ")[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def get_peak_memory_mib(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024
