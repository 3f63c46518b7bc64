"""A long mixed load, under which memory and descriptors must stay flat.

Each round has new players, seeds, saved worlds and connections on both ports,
and some that never finish a request. The server is measured between rounds.
"""

import contextlib
import random
import socket
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from bench import Bench
from matrix import Matrix
from server_process import ADMIN_TOKEN, ServerProcess

MINUTES = 20
ROUND_SECONDS = 20
ADMIN = f"--token={ADMIN_TOKEN}"
LOADS = [
    ["players", "--players=200"],
    ["players", "--players=20", "--crowd", "--edit-rate=20", ADMIN],
    ["edits", "--rate=50", ADMIN],
    ["seeds", "--rate=50"],
    ["seeds", "--rate=5", "--recipe=island", "--set=width=512", "--set=height=512"],
    ["cold", "--rate=1", "--recipe=dungeon"],
    ["unary", "--rate=200"],
]
HTTP_FEATURES = [("cold", 1), ("cold", 8), ("teleport", 4), ("locate", 256), ("render", 4)]


def run_http_load(bench: Bench, server: ServerProcess) -> None:
    matrix = Matrix(bench.build, server, seconds=0.05, rng=random.Random())
    host, port = server.http.rsplit(":", 1)
    with contextlib.ExitStack() as stalled:
        for _ in range(50):
            connection = stalled.enter_context(socket.create_connection((host, int(port))))
            connection.sendall(b"POST /terrane.v1.ChunkService/Edit HTTP/1.1\r\n")
        for interface in "http", "json":
            for feature, size in HTTP_FEATURES:
                matrix.measure_feature(interface, feature, size, {"seed": str(random.random())})
                time.sleep(1)


def measure_soak(bench: Bench) -> None:
    serve = [str(bench.build / "terrane"), "serve", "--grpc=127.0.0.1:0", "--cache-mb=64"]
    mib, descriptors = [], []
    with ServerProcess([*serve, "--stall-seconds=5"]) as server, ThreadPoolExecutor(16) as pool:
        # Fill SQLite's page cache, which would take an hour at the rounds' edit rate.
        bench.run_load(server, "edits", "--chunks=200000", "--seconds=300", ADMIN)
        started = time.monotonic()
        while time.monotonic() - started < MINUTES * 60:
            running = [
                pool.submit(
                    bench.load, server, *load, f"--seconds={ROUND_SECONDS}", allow_rejections=True
                )
                for load in LOADS
            ]
            run_http_load(bench, server)
            rejected_count = sum(load.result().get("refusals", 0) for load in running)
            time.sleep(1)
            metrics = server.get_metrics()
            mib.append(metrics["process_resident_memory_bytes"] / 2**20)
            descriptors.append(metrics["process_open_fds"])
            print(
                f"{time.monotonic() - started:5.0f} s {mib[-1]:7.1f} MiB "
                f"{descriptors[-1]:4.0f} descriptors {rejected_count} rejected",
                flush=True,
            )
    # The first quarter fills the caches.
    quarter = len(mib) // 4
    for label, series, allowed in ("memory", mib, 4), ("descriptors", descriptors, 0):
        early, late = (
            statistics.median(series[quarter : 2 * quarter]),
            statistics.median(series[-quarter:]),
        )
        detail = f"{early:.1f} in the second quarter, {late:.1f} in the last"
        bench.report(label, late - early <= allowed, f"{late - early:+.1f}", f"+{allowed}", detail)
