"""Measures many players on one core.

Latency runs from the scheduled time of a move or an edit until the player has the full result.
"""

from concurrent.futures import ThreadPoolExecutor

from bench import CACHE_MIB, Bench
from server_process import ADMIN_TOKEN, ServerProcess

PLAYERS = 5000
JOINS_PER_SECOND = 250
SECONDS = 12  # Once all have joined.


def run_players(
    bench: Bench, server: ServerProcess, players: int, *flags: str
) -> tuple[dict[str, float], str]:
    """Returns the load report, and a one-line summary of it."""
    size = [f"--players={players}", f"--join-rate={JOINS_PER_SECOND}"]
    report = bench.run_load(server, "players", f"--seconds={SECONDS}", *size, *flags)
    detail = (
        f"{players} players, {report['calls']} moves, p50 {report['p50_ms']:.1f} ms, "
        f"joins p99 {report['join_p99_ms']:.0f} ms; client at {report['client_cpu']:.0%} of a core"
    )
    return report, detail + (" and THE BOTTLENECK" if report["client_bound"] else "")


def print_untargeted_result(label: str, p99_ms: float, detail: str) -> None:
    print(f"{label:<16}{f'p99 {p99_ms:.1f} ms':<18}{'no target':<22}{detail}", flush=True)


def measure_players(bench: Bench) -> None:
    with bench.start_server() as server:
        # Fill the cache first, so that further memory growth is attributable to the players.
        bench.run_load(server, "cold", f"--chunks={CACHE_MIB * 4096}", "--seconds=600")
        before = server.get_peak_memory_mib()
        report, detail = run_players(bench, server, PLAYERS)
        kib = (server.get_peak_memory_mib() - before) * 1024 / PLAYERS
    p99 = report["p99_ms"]
    bench.report("players", p99 < 50, f"p99 {p99:.1f} ms", "50", detail)
    detail = f"past the {before:.0f} MiB of a server with a full cache"
    bench.report("player memory", kib <= 64, f"{kib:.1f} KiB each", "64", detail)


def measure_double_players(bench: Bench) -> None:
    with bench.start_server() as server:
        report, detail = run_players(bench, server, 2 * PLAYERS)
    print_untargeted_result("twice as many", report["p99_ms"], detail)


def measure_crowd(bench: Bench) -> None:
    flags = ["--crowd", "--edit-rate=200", f"--token={ADMIN_TOKEN}"]
    with bench.start_server() as server:
        report, detail = run_players(bench, server, 200, *flags)
    edits = f"{report['edits']} edits, p50 {report['edit_p50_ms']:.1f} ms until all have one"
    print_untargeted_result("crowd's edits", report["edit_p99_ms"], edits)
    print_untargeted_result("crowd's moves", report["p99_ms"], detail)


def measure_export(bench: Bench) -> None:
    # The same calls as an export, from a client that never blocks on file writes.
    seconds = PLAYERS / JOINS_PER_SECOND + SECONDS + 2
    with bench.start_server() as server, ThreadPoolExecutor() as pool:
        bulk = pool.submit(bench.load, server, "cold", f"--seconds={seconds}")
        report, detail = run_players(bench, server, PLAYERS)
        rate = bulk.result()["chunks_per_second"]
    print_untargeted_result(
        "during export", report["p99_ms"], f"{detail}; exported {rate} chunks a second"
    )
