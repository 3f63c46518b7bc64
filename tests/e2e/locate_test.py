"""Tests the Locate RPC and `terrane locate`."""

import math
import time
import unittest

import grpc
from terrane.v1.chunk_messages_pb2 import LocateRequest

from harness import (
    ServerTestCase,
    create_chunk_stub,
    describe_world,
    get_chunk,
    get_cli_json,
    get_cli_output,
    start_server,
)

WORLD = {"seed": "7"}
# The gold rule never matches, so a search for gold runs to its maximum distance.
NO_GOLD_RECIPE = """
[[layer]]
name = "ground"
tiles.grass = { id = 0 }
tiles.gold = { id = 1 }

[[stage]]
name = "hills"
kind = "noise"
frequency = 0.1
octaves = 8

[[stage]]
name = "veins"
kind = "paint"
rules = [{ tile = "gold", where = "hills > 0.99" }]
"""


class LocateTest(ServerTestCase):
    def test_nearest_agrees_with_a_scan_of_the_area(self):
        x, y, radius = -300, 170, 200
        side = 2 * radius + 1
        area = get_cli_json("get", "--seed=7", f"--area={x - radius},{y - radius},{side},{side}")
        positions = {}
        for layer in describe_world(self.stub, **WORLD).layers:
            names = {tile.id: f"{layer.name}.{tile.name}" for tile in layer.tiles}
            positions |= {name: [] for name in names.values()}
            for cell, id in enumerate(area["layers"][layer.name]):
                positions[names[id]].append((area["x"] + cell % side, area["y"] + cell // side))
        for o in area["objects"]:
            positions.setdefault(o["kind"], []).extend(
                (o["x"] + i, o["y"] + j) for i in range(o["width"]) for j in range(o["height"])
            )
        self.assertIn("monster", positions)
        for kind, tiles in positions.items():
            with self.subTest(kind):
                ranked = (((tx - x) ** 2 + (ty - y) ** 2, ty, tx) for tx, ty in tiles)
                best = min((rank for rank in ranked if rank[0] <= radius**2), default=None)
                result = self.stub.Locate(
                    LocateRequest(
                        world=WORLD, kind=kind, origin={"x": x, "y": y}, max_distance=radius
                    )
                )
                self.assertEqual(result.HasField("position"), best is not None)
                if best:
                    self.assertEqual((result.position.y, result.position.x), best[1:])
                    self.assertEqual(result.distance, math.sqrt(best[0]))

    def test_command_measures_from_the_spawn_or_from_near(self):
        spawn = get_cli_json("info", "--seed=7")["spawn"]
        result = get_cli_json("locate", "--seed=7", "village")
        self.assertEqual((result["origin"], result["object"]["kind"]), (spawn, "village"))
        position = "{x},{y}".format(**result["position"])
        text = get_cli_output("locate", "--seed=7", "village", f"--near={position}")
        self.assertTrue(
            text.startswith(f"{position}  village, 0.0 tiles from {position} (area "), text
        )

    def test_no_match_and_usage_errors_report_the_cause(self):
        for code, cause, *arguments in [
            (
                1,
                "no spawn within 50 tiles of 9000,0",
                "spawn",
                "--near=9000,0",
                "--max-distance=50",
            ),
            (2, 'did you mean "village"', "vilage"),
            (2, "may span 100000", "village", "--max-distance=2000000000"),
            (2, "X,Y", "village", "--near=5"),
        ]:
            with self.subTest(cause):
                self.assert_exits(code, cause, "locate", "--seed=7", *arguments)

    def test_searches_yield_to_players_and_stop_when_cancelled(self):
        (self.directory / "no_gold.toml").write_text(NO_GOLD_RECIPE)
        world = {"recipe": "no_gold", "seed": "1"}
        with start_server("--recipes", self.directory, "--threads=1") as server:
            stub = create_chunk_stub(server)
            request = LocateRequest(world=world, kind="gold", max_distance=10_000)
            searches = [stub.Locate.future(request) for _ in range(257)]
            self.assertTrue(get_chunk(stub, world).tiles)
            while not (ended := [search for search in searches if search.done()]):
                time.sleep(0.01)
            self.assertEqual([s.code() for s in ended], [grpc.StatusCode.UNAVAILABLE])
            for search in searches:
                search.cancel()
            # Without cancellation, the searches would take minutes.
            for _ in range(50):
                before = server.get_cpu_seconds()
                time.sleep(0.2)
                if server.get_cpu_seconds() == before:
                    return
            self.fail("the server is still working")


if __name__ == "__main__":
    unittest.main()
