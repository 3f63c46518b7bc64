"""deploy/haproxy.cfg on loopback, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from daemons import find_free_port, wait_until

CONFIG = Path(__file__).resolve().parents[2] / "deploy/haproxy.cfg"


class Proxy:
    """Runs HAProxy. `ports` has each replica's (gRPC port, HTTP port)."""

    def __init__(self, ports: list[tuple[int, int]], **settings: str) -> None:
        http_port = find_free_port()
        self.address, self.http = f"127.0.0.1:{find_free_port()}", f"127.0.0.1:{http_port}"
        settings |= {"PROXY_GRPC": self.address, "PROXY_HTTP": self.http}
        for number, (grpc, http) in enumerate(ports, 1):
            settings[f"REPLICA{number}_HOST"] = "127.0.0.1"
            settings[f"REPLICA{number}_GRPC_PORT"] = str(grpc)
            settings[f"REPLICA{number}_HTTP_PORT"] = str(http)
        self._log = tempfile.NamedTemporaryFile()
        command = [shutil.which("haproxy") or "/usr/sbin/haproxy", "-db", "-f", str(CONFIG)]
        self.process = subprocess.Popen(command, env=os.environ | settings, stderr=self._log)

        def is_listening() -> bool:
            if self.process.poll() is not None:
                raise RuntimeError(f"HAProxy did not start:\n{self.read_log()}")
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", http_port)) == 0

        wait_until(is_listening, "HAProxy")

    def __enter__(self) -> "Proxy":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self._log.close()

    def read_log(self) -> str:
        return Path(self._log.name).read_text()

    def is_up(self, index: int) -> bool:
        """Whether HAProxy considers replica `index` ready and connected to the database."""
        log, server = self.read_log(), f"Server grpc/terrane{index + 1} is"
        return log.rfind(f"{server} UP") >= log.rfind(f"{server} DOWN")
