"""Times each feature on each world through each interface, at a small and a large size.

Seeds, positions and settings are random. One call is in flight at a time, so a cost includes
waking the server's threads. A cell is the CPU time of one operation in the server, the library or
the whole command.
"""

import json
import os
import random
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import CLIENT_CORE, SERVER_CORE, Bench
from server_process import ADMIN_TOKEN, ServerProcess, get_clean_environment

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
ENVIRONMENT = get_clean_environment() | {
    "TERRANE_TOKEN": ADMIN_TOKEN,
    "TERRANE_RECIPES": str(EXAMPLES),
}
PORTS = ["grpc", "http", "json"]
HEADINGS = ["library", "gRPC", "HTTP", "HTTP JSON", "command"]
SIZES = {
    "cold": {1: "1 chunk", 16: "16x16 chunks"},
    "hot": {1: "1 chunk", 16: "16x16 chunks"},
    "walk": {2: "radius 2", 8: "radius 8"},
    "teleport": {2: "radius 2", 8: "radius 8"},
    "edit": {1: "1 tile", 1000: "1,000 tiles"},
    "locate": {64: "64 tiles", 1024: "1,024 tiles"},
    "render": {2: "2x2 chunks", 16: "16x16 chunks"},
    "export": {2: "2x2 chunks", 16: "16x16 chunks"},
    "verify": {2: "2x2 chunks", 16: "16x16 chunks"},
    "backup": {1: "1 chunk", 32: "32x32 chunks"},
    "start-up": {1: "info"},
}
COMMAND_ONLY = {"export", "verify", "start-up"}
BOUNDED = {"width": "1024", "height": "1024"}

Row = list[float | None]


@dataclass
class World:
    recipe: str
    seed: str
    settings: dict[str, str]
    description: dict[str, Any]

    def get_flags(self) -> list[str]:
        changed = (f"--set={key}={value}" for key, value in self.settings.items())
        return [f"--recipe={self.recipe}", f"--seed={self.seed}", *changed]

    def choose_random_area(self, rng: random.Random, side: int) -> tuple[int, int, int, int]:
        """Returns a random area of up to `side` chunks in each dimension."""
        spans = []
        for axis, chunk in ("X", "chunkWidth"), ("Y", "chunkHeight"):
            minimum, maximum = (
                self.description["bounds"][f"{end}{axis}"] for end in ("min", "max")
            )
            length = min(side * self.description[chunk], maximum - minimum + 1)
            spans.append(
                (rng.randrange(minimum, maximum - length + 2, self.description[chunk]), length)
            )
        (x, width), (y, height) = spans
        return x, y, width, height


@dataclass
class Matrix:
    build: Path
    server: ServerProcess
    seconds: float
    rng: random.Random

    def build_pinned_command(self, program: str, *arguments: str) -> list[str]:
        return ["taskset", "-c", CLIENT_CORE, str(self.build / program), *arguments]

    def run(self, program: str, *arguments: str) -> str:
        return subprocess.check_output(
            self.build_pinned_command(program, *arguments), env=ENVIRONMENT, text=True
        )

    def generate_worlds(self) -> Iterator[World]:
        """Yields each recipe, with one decimal setting moved 20% toward its min or max."""
        for recipe in self.server.call("WorldService/ListRecipes", {})["recipes"]:
            world = World(recipe["name"], str(self.rng.getrandbits(64)), {}, {})
            if decimals := [s for s in recipe["settings"] if s["type"] == "SETTING_TYPE_NUMBER"]:
                setting = self.rng.choice(decimals)
                default, end = (
                    setting.get(k, 0) for k in ("defaultValue", self.rng.choice(["min", "max"]))
                )
                world.settings[setting["name"]] = f"{default + (end - default) / 5:.4f}"
            if world.recipe == "island":
                world.settings |= BOUNDED
            world.description = json.loads(
                self.run("terrane", "info", *world.get_flags(), "--format=json")
            )
            yield world

    def create_saved_world(self, world: World, side: int) -> str:
        """Creates a saved world with an edit in each chunk of a square; returns its name."""
        name = f"bench-{self.rng.getrandbits(32)}"
        self.run(
            "terrane",
            "world",
            "create",
            name,
            *world.get_flags(),
            f"--server={self.server.address}",
        )
        x, y, width, height = world.choose_random_area(self.rng, side)
        layer = world.description["layers"][0]
        tile = {"layer": layer["name"], "tile": layer["tiles"][0]["id"]}
        for row in range(y, y + height, world.description["chunkHeight"]):
            tiles = [tile | {"x": column, "y": row} for column in range(x, x + width, 64)]
            self.server.call("ChunkService/Edit", {"world": {"name": name}, "tiles": tiles})
        return name

    def measure_feature(
        self, interface: str, feature: str, size: int, ref: dict[str, Any]
    ) -> float:
        server = [self.server.address, self.server.http, str(self.server.process.pid), ADMIN_TOKEN]
        feature_arguments = [interface, feature, str(size), str(self.seconds), json.dumps(ref)]
        return float(self.run("tests/bench/feature_bench", *feature_arguments, *server).split()[0])

    def measure_command(self, feature: str, size: int, world: World, name: str) -> float | None:
        x, y, width, height = world.choose_random_area(self.rng, size if feature != "edit" else 1)
        area = [*world.get_flags(), f"--area={x},{y},{width},{height}"]
        remote = f"--server={self.server.address}"
        layer = world.description["layers"][0]
        top = world.description["layers"][-1]
        paint = f"{layer['name']}.{layer['tiles'][0]['name']}"
        tiles = (f"--tile={x + i % width},{y + i // width % height}={paint}" for i in range(size))
        with tempfile.TemporaryDirectory() as directory:
            arguments = {
                "cold": ["get", *area, "--format=json"],
                "edit": ["edit", f"--world={name}", remote, *tiles],
                "locate": [
                    "locate",
                    *world.get_flags(),
                    f"{top['name']}.{top['tiles'][-1]['name']}",
                    f"--near={x},{y}",
                    f"--max-distance={size}",
                ],
                "render": ["render", *area, "-o", f"{directory}/a.png"],
                "export": ["export", *area, "-o", f"{directory}/a.tmx"],
                "verify": ["verify", *area],
                "backup": ["world", "backup", name, remote, "-o", f"{directory}/a"],
                "start-up": ["info", *world.get_flags()],
            }.get(feature)
            if arguments is None:
                return None
            with subprocess.Popen(
                self.build_pinned_command("terrane", *arguments),
                env=ENVIRONMENT,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
            ) as process:
                _, status, usage = os.wait4(process.pid, 0)
                assert process.stderr
                stderr = process.stderr.read()
        # `locate` exits with an error if it finds no match, which is expected here.
        if status != 0 and not (feature == "locate" and "within" in stderr):
            raise RuntimeError(f"terrane {' '.join(arguments)}: {stderr}")
        return float(usage.ru_utime + usage.ru_stime) * 1e6

    def measure_row(self, feature: str, size: int, world: World) -> Row:
        ref: dict[str, Any] = {
            "recipe": world.recipe,
            "seed": world.seed,
            "settings": world.settings,
        }
        if feature in ("edit", "backup"):
            ref = {"name": self.create_saved_world(world, size if feature == "backup" else 1)}
        return [
            self.measure_feature("library", feature, size, ref) if feature == "cold" else None,
            *(
                None if feature in COMMAND_ONLY else self.measure_feature(p, feature, size, ref)
                for p in PORTS
            ),
            self.measure_command(feature, size, world, ref.get("name", "")),
        ]

    def print_table(self) -> None:
        worlds = list(self.generate_worlds())
        for world in worlds:
            print(" ".join(world.get_flags()))
        print("\nMicroseconds of CPU per operation. Watch uses a WebSocket in the HTTP columns.")
        print(f"{'':<36}" + "".join(f"{heading:>11}" for heading in HEADINGS))
        for feature in SIZES:
            for size, size_label in SIZES[feature].items():
                rows = {world.recipe: self.measure_row(feature, size, world) for world in worlds}
                rows["MEAN"] = [
                    statistics.geometric_mean(filter(None, column)) if column[0] else None
                    for column in zip(*rows.values())
                ]
                for recipe, row in rows.items():
                    cells = "".join(f"{cost:>11.0f}" if cost else " " * 11 for cost in row)
                    print(f"{feature:<9}{size_label:<14}{recipe:<13}{cells}", flush=True)


def start_matrix(bench: Bench) -> Matrix:
    server = bench.start_server(SERVER_CORE, recipes=EXAMPLES)
    return Matrix(bench.build, server, bench.seconds / 10, random.Random())


def measure_websocket(bench: Bench) -> None:
    matrix = start_matrix(bench)
    matrix.seconds = bench.seconds / 2
    world = {"seed": str(matrix.rng.getrandbits(64))}
    with matrix.server:
        for move, radius in ("walk", 2), ("teleport", 8):
            rounds = [
                [matrix.measure_feature(port, move, radius, world) for port in ("grpc", "http")]
                for _ in range(bench.rounds)
            ]
            ratio = statistics.median(measured / baseline for baseline, measured in rounds)
            baseline, measured = map(statistics.median, zip(*rounds))
            detail = f"a {move} at radius {radius}: {measured:.0f} us; gRPC {baseline:.0f} us"
            bench.report("WebSocket", ratio <= 2, f"{ratio:.2f}x gRPC", "2", detail)


def measure_matrix(bench: Bench) -> None:
    matrix = start_matrix(bench)
    with matrix.server:
        matrix.print_table()
