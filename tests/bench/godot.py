"""How much of a frame the Godot addon takes while chunks arrive.

Usage: tests/bench/godot.py build/release/terrane
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path += [str(Path(__file__).parents[1] / directory) for directory in ("e2e", "clients")]
from godot_project import GodotProject
from server_process import ServerProcess

CASES = {
    "overworld": "overworld, plain tiles",
    "sandbox": "sandbox, autotiled, shapes on exposed tiles",
    "sandbox_all_solid": "sandbox, autotiled, shapes on all solid tiles",
}


def main() -> None:
    serve = [sys.argv[1], "serve", "--grpc=127.0.0.1:0", "--http=127.0.0.1:0"]
    with tempfile.TemporaryDirectory() as directory, ServerProcess(serve) as server:
        project = GodotProject(Path(directory))
        print("| Radius 8 | Frames | Median ms | p99 ms | Worst ms | Over 2 ms | Frames to fill |")
        print("|---|---|---|---|---|---|---|")
        for case, title in CASES.items():
            command = project.build_command(
                "frame_times", "--headless", case=case, server=server.http
            )
            stdout = subprocess.check_output(command, text=True, timeout=600)
            result = json.loads(next(line for line in stdout.splitlines() if line[:1] == "{"))
            ms = sorted(usec / 1000 for usec in result["usec"])
            print(
                f"| {title} | {len(ms)} | {statistics.median(ms):.2f} "
                f"| {ms[len(ms) * 99 // 100]:.2f} | {ms[-1]:.2f} | {sum(t > 2 for t in ms)} "
                f"| {statistics.median(result['frames_to_fill']):.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
