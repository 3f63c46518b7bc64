"""Prints each benchmark result with its target, and exits 1 if a target is missed."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

BENCH_DIRECTORY = Path(__file__).resolve().parent
sys.path.append(str(BENCH_DIRECTORY.parent / "e2e"))

import matrix
import players
import serving
from bench import Bench
from isolation import measure_isolation
from on_postgres import measure_postgres
from overload import measure_overload
from soak import measure_soak

Benchmark = Callable[[Bench], None]


def wrap_program(*command: str | Path) -> Benchmark:
    """Wraps a standalone benchmark. BUILD in `command` expands to the build directory."""

    def run_program(bench: Bench) -> None:
        arguments = [str(argument).replace("BUILD", str(bench.build)) for argument in command]
        bench.missed_target |= subprocess.run(arguments).returncode != 0

    return run_program


DEFAULT_BENCHMARKS: dict[str, Benchmark] = {
    "generator": wrap_program("BUILD/tests/bench/generator_bench", "--benchmark_min_time=0.3"),
    "cold": serving.measure_cold,
    "hot": serving.measure_hot,
    "unary": serving.measure_unary,
    "idle": serving.measure_idle,
    "players": players.measure_players,
    "twice": players.measure_double_players,
    "edits": serving.measure_edits,
    "websocket": matrix.measure_websocket,
    "threads": serving.measure_threads,
    "memory": serving.measure_memory,
    "matrix": matrix.measure_matrix,
}
OPTIONAL_BENCHMARKS: dict[str, Benchmark] = {
    "crowd": players.measure_crowd,
    "export": players.measure_export,
    "saved": serving.measure_saved,
    "postgres": measure_postgres,
    "isolation": measure_isolation,
    "overload": measure_overload,
    "soak": measure_soak,
    "viewer": wrap_program("node", BENCH_DIRECTORY / "viewer_redraw.js", "BUILD/terrane"),
    "godot": wrap_program(sys.executable, BENCH_DIRECTORY / "godot.py", "BUILD/terrane"),
}


def main() -> int:
    benchmarks = DEFAULT_BENCHMARKS | OPTIONAL_BENCHMARKS
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a release build directory")
    parser.add_argument("--only", nargs="+", choices=benchmarks, default=list(DEFAULT_BENCHMARKS))
    parser.add_argument(
        "--seconds", type=float, default=1, help="duration of each short measurement"
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--avx2", action="store_true", help="disable AVX-512")
    flags = parser.parse_args()
    bench = Bench(flags.build.resolve(), flags.seconds, flags.rounds)
    if flags.avx2:
        os.environ["LD_PRELOAD"] = str(bench.build / "tests/bench/libavx2_only.so")
    for name in flags.only:
        benchmarks[name](bench)
    return 1 if bench.missed_target else 0


if __name__ == "__main__":
    sys.exit(main())
