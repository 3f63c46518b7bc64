"""Measures the cost of chunks and edits, thread scaling, memory and idle latency.

Each round measures the no-op RPC and then the server; the median ratio is compared with the
target.
"""

import json
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor

from bench import CACHE_MIB, CLIENT_CORE, SERVER_CORE, Bench
from server_process import ADMIN_TOKEN, ServerProcess

# A bounded preset is measured at 32x32 chunks, like the others.
BOUNDED = ["--set", "width=2048", "--set", "height=2048"]

# Cost ratios below this are within run-to-run noise.
NOISE_RATIO = 1.1


def compare_with_noop(bench: Bench, label: str, target: float, scenario: str, *flags: str) -> None:
    with bench.start_noop_server() as noop_server, bench.start_server() as server:
        bench.measure_cost(server, scenario, *flags)  # Faults in the memory that it will use.
        rounds = [
            (
                bench.measure_cost(noop_server, "unary")[0],
                *bench.measure_cost(server, scenario, *flags),
            )
            for _ in range(bench.rounds)
        ]
    ratio = statistics.median(measured / baseline for baseline, measured, _ in rounds)
    baseline, measured, size = map(statistics.median, zip(*rounds))
    detail = f"{measured:.2f} us and {size:.0f} bytes a chunk; no-op RPC {baseline:.2f} us"
    bench.report(label, ratio <= target, f"{ratio:.3f} no-op RPCs", f"{target:.3g}", detail)


def measure_cold(bench: Bench) -> None:
    compare_with_noop(bench, "cold plain", 2, "cold", "--recipe=plain")
    listing = bench.run_terrane("recipes").splitlines()
    for preset in (line.split(":")[0] for line in listing if line[:1].isalpha()):
        flags = ["--recipe", preset]
        world = json.loads(bench.run_terrane("info", *flags, "--seed=1", "--format=json"))
        flags += BOUNDED if world["width"] and world["height"] else []
        compare_with_noop(bench, f"cold {preset}", 4, "cold", *flags)


def measure_hot(bench: Bench) -> None:
    compare_with_noop(bench, "hot streamed", 1 / 15, "hot")


def measure_unary(bench: Bench) -> None:
    compare_with_noop(bench, "hot GetChunk", 1.3, "unary")


def measure_idle(bench: Bench) -> None:
    flag = f"--seconds={100 * bench.seconds}"
    with (
        bench.start_noop_server() as noop_server,
        bench.start_server() as server,
        ThreadPoolExecutor() as pool,
    ):
        baseline, measured = pool.map(
            lambda s: bench.run_load(s, "idle", flag), [noop_server, server]
        )
    ratio = measured["p99_ms"] / baseline["p99_ms"]
    detail = "; ".join(
        f"{name} p50 {r['p50_ms']} ms, p99 {r['p99_ms']} ms, {r['calls']} calls"
        for name, r in [("Terrane", measured), ("no-op", baseline)]
    )
    bench.report("idle p99", ratio <= 2, f"{ratio:.2f}x no-op", "2", detail)


def measure_memory(bench: Bench) -> None:
    with bench.start_server(f"{SERVER_CORE},{CLIENT_CORE}") as server:
        for scenario, chunks in [("cold", 1_000_000), ("seeds", 100_000)]:
            report = bench.run_load(server, scenario, f"--chunks={chunks}", "--seconds=600")
            excess_mib = server.get_peak_memory_mib() - CACHE_MIB
            met = excess_mib <= 64 and report["chunks"] >= chunks
            detail = f"peak past a {CACHE_MIB} MiB cache, after {report['chunks']} chunks"
            bench.report(f"memory {scenario}", met, f"{excess_mib:+.0f} MiB", "+64", detail)


def measure_edits(bench: Bench) -> None:
    compare_with_noop(bench, "edits", 8, "edits", f"--token={ADMIN_TOKEN}")
    flags = [f"--seconds={bench.seconds}", f"--token={ADMIN_TOKEN}"]
    with bench.start_server() as server:
        rounds = [
            (
                float(subprocess.check_output(bench.build / "tests/bench/commit_per_edit")),
                bench.run_load(server, "edits", *flags)["chunks_per_second"],
            )
            for _ in range(bench.rounds)
        ]
    ratio = statistics.median(measured / baseline for baseline, measured in rounds)
    detail = "{:.0f} commits a second; {:.0f} edits".format(*map(statistics.median, zip(*rounds)))
    bench.report("edit rate", ratio >= 2, f"{ratio:.1f}x commits", "2", detail)


def measure_area_cost(
    bench: Bench, server: ServerProcess, world: str, x: int, side: int, repeat_count: int = 1
) -> float:
    """Returns the server's CPU microseconds per chunk for streaming a square area."""
    program = ["taskset", "-c", CLIENT_CORE, str(bench.build / "tests/bench/read_area")]
    area_arguments = [server.address, ADMIN_TOKEN, world, *map(str, [x, 0, side, repeat_count])]
    before = server.get_cpu_seconds()
    subprocess.run(program + area_arguments, check=True)
    return (server.get_cpu_seconds() - before) * 1e6 / (repeat_count * side**2)


def compare_with_unsaved(bench: Bench, label: str, data: str, world: str, x: int) -> None:
    """Compares streaming the same chunks from a saved world and from its unsaved source."""
    cold, hot = [], []
    for _ in range(bench.rounds):
        # Use two servers, because unedited chunks would share cache entries.
        with bench.start_server() as unsaved, bench.start_server(SERVER_CORE, data) as saved:
            pair = [(unsaved, ""), (saved, world)]
            measure_area_cost(bench, saved, world, x, side=1)  # Opens the world.
            cold.append(
                [
                    measure_area_cost(bench, *server_and_world, x, side=192)
                    for server_and_world in pair
                ]
            )
            hot.append(
                [
                    measure_area_cost(bench, *server_and_world, x, side=32, repeat_count=4000)
                    for server_and_world in pair
                ]
            )
    for state, rounds in [("cold", cold), ("hot", hot)]:
        ratio = statistics.median(measured / baseline for baseline, measured in rounds)
        baseline, measured = map(statistics.median, zip(*rounds))
        detail = f"{state}: {measured:.3f} us a chunk; unsaved {baseline:.3f} us"
        bench.report(label, ratio <= NOISE_RATIO, f"{ratio:.2f}x unsaved", str(NOISE_RATIO), detail)


def measure_saved(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as directory:
        subprocess.run([bench.build / "tests/bench/large_world", directory], check=True)
        data = f"--data={directory}"
        with bench.start_server(SERVER_CORE, data) as server:
            memory = server.get_peak_memory_mib()
            seconds = measure_area_cost(bench, server, "big", 0, side=1) / 1e6
            detail = f"of CPU, and {server.get_peak_memory_mib() - memory:.0f} MiB"
        bench.report("open a million", seconds <= 1, f"{seconds:.2f} s", "1", detail)
        compare_with_unsaved(bench, "no edits", data, "empty", x=0)
        compare_with_unsaved(bench, "big, edited", data, "big", x=0)
        compare_with_unsaved(bench, "big, unedited", data, "big", x=1000)


def measure_threads(bench: Bench) -> None:
    program = bench.build / "tests/bench/thread_scaling"
    rounds = [[*map(float, subprocess.check_output(program).split())] for _ in range(bench.rounds)]
    ratio = statistics.median(one / two for one, _, two, _ in rounds)
    # Higher CPU time indicates contention; higher wall time alone indicates a busy machine.
    detail = "one: {:.2f} s, {:.2f} s of CPU; two: {:.2f} s, {:.2f} s of CPU".format(
        *map(statistics.median, zip(*rounds))
    )
    bench.report("two threads", ratio >= 1.8, f"{ratio:.2f}x one", "1.8", detail)
