"""Measures well-behaved callers beside each flood, and beside random mixes of floods.

Every client has the same address, which is the case that the server can tell apart least. The
floods run at idle priority, so that they do not delay the measuring client on its core.
"""

import contextlib
import os
import random
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass

from bench import CLIENT_CORE, SERVER_CORE, Bench
from postgres import Postgres, ensure_database
from server_process import ADMIN_TOKEN, ServerProcess

CACHE_MIB = 64
MAX_CONNECTIONS = 1500
CONNECTION_KIB = 64
MIN_TARGET_MS = 20
WARM_UP_SECONDS = 2
SECONDS = 8
MIX_COUNT = 4
MIX_SIZE = 3


@dataclass
class Probe:
    error_count: int
    p99_ms: float
    first_error: str


@dataclass
class Measurement:
    probes: dict[str, Probe]
    cpu_fraction: float
    excess_mib: float


def create_world(server: ServerProcess, name: str) -> str:
    """Returns an editor's token."""
    server.call("WorldService/CreateWorld", {"name": name, "source": {"seed": name}})
    reply = server.call("WorldService/CreateToken", {"name": name, "role": "ROLE_EDITOR"})
    return str(reply["token"])


@contextlib.contextmanager
def start_client(
    bench: Bench, server: ServerProcess, mode: str, *extra: str
) -> Iterator[subprocess.Popen[str]]:
    """Starts a flood or the probes, with a saved world of its own."""
    program = str(bench.build / "tests/bench/isolation_bench")
    target = [server.address, server.http, mode, create_world(server, mode), ADMIN_TOKEN]
    priority = [] if mode == "probe" else ["chrt", "--idle", "0"]
    command = ["taskset", "-c", CLIENT_CORE, *priority, program, mode, *target, *extra]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def measure_floods(bench: Bench, floods: list[str], store_flags: list[str]) -> Measurement:
    flags = [f"--max-connections={MAX_CONNECTIONS}", *store_flags]
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(bench.start_server(SERVER_CORE, *flags, cache_mib=CACHE_MIB))
        probe = stack.enter_context(start_client(bench, server, "probe", str(SECONDS)))
        assert probe.stdout is not None and probe.stdout.readline() == "ready\n"
        clients = [stack.enter_context(start_client(bench, server, name)) for name in floods]
        time.sleep(WARM_UP_SECONDS)
        start_time, start_cpu = time.monotonic(), server.get_cpu_seconds()
        lines = probe.communicate("\n", timeout=300)[0].splitlines()
        cpu_fraction = (server.get_cpu_seconds() - start_cpu) / (time.monotonic() - start_time)
        assert all(client.poll() is None for client in clients), f"one of {floods} has exited"
        metrics = server.get_metrics()
        # A Watch call is a player, and has a connection's allowance even if it shares one.
        connection_count = max(
            metrics['terrane_limit_used{limit="connections"}'], metrics["terrane_watchers"]
        )
        allowance_mib = CACHE_MIB + connection_count * CONNECTION_KIB / 1024
        excess_mib = server.get_peak_memory_mib() - allowance_mib
    rows = (line.split(" ", 5) for line in lines)
    probes = {
        name: Probe(int(errors), float(p99), error) for name, _, errors, _, p99, error in rows
    }
    return Measurement(probes, cpu_fraction, excess_mib)


def report_measurement(bench: Bench, label: str, result: Measurement, quiet: Measurement) -> None:
    targets = {name: max(3 * p.p99_ms, MIN_TARGET_MS) for name, p in quiet.probes.items()}
    # The admin's calls must succeed, but only players have a latency target.
    del targets["admin"]
    worst = max(targets, key=lambda name: result.probes[name].p99_ms / targets[name])
    p99_ms = result.probes[worst].p99_ms
    errors = [
        f"; {name}: {probe.error_count} errors, {probe.first_error}"
        for name, probe in result.probes.items()
        if probe.first_error != "OK"
    ]
    met = p99_ms <= targets[worst] and not errors and result.excess_mib <= 128
    latencies = " ".join(f"{probe.p99_ms:.0f}" for probe in result.probes.values())
    detail = (
        f"{worst} ({latencies}); CPU {result.cpu_fraction:.0%}; "
        f"memory {result.excess_mib:+.0f} of +128 MiB{''.join(errors)}"
    )
    bench.report(f"{label:<17} ", met, f"p99 {p99_ms:.1f} ms", f"{targets[worst]:.0f}", detail)


def measure_isolation(bench: Bench) -> None:
    """FLOODS, such as "streams images+searches", and STORES select a part of the benchmark."""
    listing = subprocess.check_output([bench.build / "tests/bench/isolation_bench", "list"])
    names = listing.decode().split()
    mixes = ["+".join(random.sample(names, MIX_SIZE)) for _ in range(MIX_COUNT)]
    labels = os.environ.get("FLOODS", "").split() or names + mixes
    with Postgres(fsync="on") as postgres:
        for store in os.environ.get("STORES", "SQLite PostgreSQL").split():
            for index, label in enumerate(["quiet", *labels]):
                flags = []
                if store == "PostgreSQL":
                    flags = [f"--database={ensure_database(postgres.url, f'run{index}')}"]
                result = measure_floods(bench, label.split("+") if index else [], flags)
                if index == 0:
                    quiet = result
                    print(f"{store}: the worst p99, and in ms those of", *quiet.probes)
                report_measurement(bench, label, result, quiet)
