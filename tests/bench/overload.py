"""Offers the server five times its capacity, from clients without a token."""

from concurrent.futures import ThreadPoolExecutor

from bench import CACHE_MIB, Bench

# Each call has a new seed.
FLOODS = {
    "spawn chunks": ["--recipe=overworld"],
    "big maps": ["--recipe=island", "--set=width=1024", "--set=height=1024"],
}
# Enough that the client never runs out of calls in flight.
CONNECTIONS = 160
CONNECTION_KIB = 64
PLAYERS = 1000
SECONDS = 8


def measure_flood(bench: Bench, name: str) -> None:
    world, seconds = FLOODS[name], f"--seconds={SECONDS}"
    with bench.start_server() as server, ThreadPoolExecutor() as pool:
        capacity = bench.run_load(server, "seeds", *world, seconds)["chunks_per_second"]
        overload_flags = [*world, f"--rate={5 * capacity}", f"--connections={CONNECTIONS}"]
        print(f"{name}: {capacity} a second can be served; offering {5 * capacity}")

        report = bench.run_load(server, "seeds", *overload_flags, seconds, allow_rejections=True)
        recovery_report = bench.run_load(
            server, "seeds", *world, f"--rate={capacity / 2}", "--seconds=1"
        )
        throughput_ratio = report["chunks_per_second"] / capacity
        detail = f"those served waited p50 {report['p50_ms']:.0f} ms, p99 {report['p99_ms']:.0f} ms"
        bench.report(
            "throughput", throughput_ratio >= 0.8, f"{throughput_ratio:.0%} kept", "80%", detail
        )
        p99 = report["refusal_p99_ms"]
        detail = f"{report['refusals']} rejected, p50 {report['refusal_p50_ms']:.1f} ms"
        bench.report("rejections", p99 < 100, f"p99 {p99:.1f} ms", "100", detail)
        detail = "no rejections at half capacity, immediately afterward"
        bench.report(
            "recovery",
            recovery_report["p99_ms"] < 100,
            f"p99 {recovery_report['p99_ms']:.1f} ms",
            "100",
            detail,
        )
        excess_mib = server.get_peak_memory_mib() - CACHE_MIB - CONNECTIONS * CONNECTION_KIB / 1024
        bench.report(
            "memory",
            excess_mib <= 64,
            f"{excess_mib:+.0f} MiB",
            "+64",
            "past the cache and connections",
        )

        flood_seconds = f"--seconds={SECONDS + PLAYERS / 250 + 2}"
        flooding = pool.submit(
            bench.load, server, "seeds", *overload_flags, flood_seconds, allow_rejections=True
        )
        player_report = bench.run_load(server, "players", f"--players={PLAYERS}", seconds)
        flooding.result()
        p99 = player_report["p99_ms"]
        detail = (
            f"{PLAYERS} players during the flood; joins p99 {player_report['join_p99_ms']:.0f} ms"
        )
        bench.report("players", p99 < 50, f"p99 {p99:.1f} ms", "50", detail)


def measure_overload(bench: Bench) -> None:
    for name in FLOODS:
        measure_flood(bench, name)
