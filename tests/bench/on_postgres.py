"""Measures edit throughput on PostgreSQL, and edit propagation to another replica.

All processes run locally and unpinned, and the database syncs each commit.
"""

import contextlib
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

from bench import Bench
from daemons import find_free_port
from haproxy import Proxy
from postgres import Postgres
from server_process import ADMIN_TOKEN, ServerProcess, get_clean_environment

BACKGROUND_EDITS_PER_SECOND = 2000
SECONDS = 8


class Replicas(contextlib.ExitStack):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.bench = bench

    def start(self) -> None:
        url = self.enter_context(Postgres(fsync="on")).url
        ports = [(find_free_port(), find_free_port()) for _ in range(3)]
        self.servers = []
        for grpc, http in ports:
            flags = [f"--grpc=127.0.0.1:{grpc}", f"--http=127.0.0.1:{http}", f"--database={url}"]
            server = ServerProcess([self.bench.build / "terrane", "serve", *flags])
            self.servers.append(self.enter_context(server))
        self.proxy = self.enter_context(Proxy(ports))

    def run_terrane(self, address: str, *arguments: str) -> str:
        command = [str(self.bench.build / "terrane"), *arguments, f"--server={address}"]
        environment = get_clean_environment() | {"TERRANE_TOKEN": ADMIN_TOKEN}
        return subprocess.check_output(command, text=True, env=environment)

    def run_edit_load(self, address: str, *flags: str) -> dict[str, float]:
        """Runs the edits scenario, which creates a temporary world."""
        load = ["load", "--scenario=edits", f"--seconds={SECONDS}", "--format=json"]
        report: dict[str, float] = json.loads(self.run_terrane(address, *load, *flags))
        return report

    def measure_latency(self, label: str) -> None:
        edited, watched = (server.address for server in self.servers[:2])
        self.run_terrane(edited, "world", "create", label, "--recipe=dungeon")
        program = str(self.bench.build / "tests/bench/edit_latency")
        command = [program, edited, watched, ADMIN_TOKEN, label, str(SECONDS)]
        p50, p99, max_ms = map(float, subprocess.check_output(command).split())
        detail = f"edit to a watcher on another replica; p50 {p50:.1f} ms, max {max_ms:.1f} ms"
        self.bench.report(label, p99 < 20, f"p99 {p99:.1f} ms", "20", detail)

    def measure_latency_under_load(self) -> None:
        with ThreadPoolExecutor() as pool:
            rate = f"--rate={BACKGROUND_EDITS_PER_SECOND // 2}"
            loads = [
                pool.submit(self.run_edit_load, server.address, rate) for server in self.servers[:2]
            ]
            self.measure_latency("busy")
        for load in loads:
            load.result()

    def measure_rate(self, label: str, *addresses: str) -> None:
        before = sum(server.get_cpu_seconds() for server in self.servers)
        with ThreadPoolExecutor() as pool:
            reports = list(pool.map(self.run_edit_load, addresses))
        cpu_seconds = sum(server.get_cpu_seconds() for server in self.servers) - before
        print(
            f"{label:<34}{sum(report['chunks_per_second'] for report in reports):>6.0f} "
            "edits a second; "
            f"p99 {max(report['p99_ms'] for report in reports):.0f} ms; "
            f"{cpu_seconds * 1e6 / sum(report['chunks'] for report in reports):.0f} "
            "us of replicas' CPU each",
            flush=True,
        )


def measure_postgres(bench: Bench) -> None:
    with Replicas(bench) as replicas:
        replicas.start()
        replicas.measure_latency("idle")
        replicas.measure_latency_under_load()
        addresses = [server.address for server in replicas.servers]
        replicas.measure_rate("one replica", addresses[0])
        replicas.measure_rate("three replicas, a world each", *addresses)
        replicas.measure_rate("three behind HAProxy, one world", replicas.proxy.address)
