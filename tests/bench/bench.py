"""Shared helpers of the benchmarks.

A cost is the server's CPU time, with the server pinned to one core and the client to another.
"""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from server_process import ServerProcess, get_clean_environment

BENCH_DIRECTORY = Path(__file__).resolve().parent
CACHE_MIB = 256
SERVER_CORE, CLIENT_CORE = map(str, sorted(os.sched_getaffinity(0))[:2])


@dataclass
class Bench:
    build: Path
    seconds: float
    rounds: int
    missed_target: bool = False

    def start_noop_server(self) -> ServerProcess:
        return ServerProcess(["taskset", "-c", SERVER_CORE, self.build / "tests/bench/noop_rpc"])

    def start_server(
        self,
        cores: str = SERVER_CORE,
        *flags: str,
        recipes: Path = BENCH_DIRECTORY,
        cache_mib: int = CACHE_MIB,
    ) -> ServerProcess:
        return ServerProcess(
            ["taskset", "-c", cores, str(self.build / "terrane"), "serve", "--grpc=127.0.0.1:0"]
            + [f"--recipes={recipes}", f"--cache-mb={cache_mib}", "--max-plan-side=2048", *flags]
        )

    def run_terrane(self, *arguments: str) -> str:
        command = ["taskset", "-c", CLIENT_CORE, str(self.build / "terrane"), *arguments]
        return subprocess.check_output(command, text=True, env=get_clean_environment())

    def run_load(
        self, server: ServerProcess, scenario: str, *flags: str, allow_rejections: bool = False
    ) -> dict[str, float]:
        base_arguments = [
            "load",
            "--server",
            server.address,
            "--format=json",
            "--scenario",
            scenario,
        ]
        try:
            stdout = self.run_terrane(*base_arguments, *flags)
        except subprocess.CalledProcessError as error:
            stdout = error.output
            if not allow_rejections:
                raise
        report: dict[str, float] = json.loads(stdout)
        assert report["errors"] == report.get("refusals", 0), report
        return report

    def measure_cost(
        self, server: ServerProcess, scenario: str, *flags: str
    ) -> tuple[float, float]:
        """Returns the server's CPU microseconds and the tile bytes, both per chunk."""
        before = server.get_cpu_seconds()
        report = self.run_load(server, scenario, f"--seconds={self.seconds}", *flags)
        cpu_seconds = server.get_cpu_seconds() - before
        return cpu_seconds * 1e6 / report["chunks"], report["tile_bytes"] / report["chunks"]

    def report(self, label: str, met: bool, figure: str, target: str, detail: str) -> None:
        self.missed_target |= not met
        verdict = "met" if met else "MISSED"
        print(f"{label:<16}{figure:<18}target {target:<7}{verdict:<8}{detail}", flush=True)
