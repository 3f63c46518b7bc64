"""Tests that one caller's work neither delays nor shuts out another's.

These check order and admission. tests/bench/isolation.py measures the latencies.
"""

import shutil
import signal
import time
import unittest
from pathlib import Path

import grpc

from access_harness import METHODS, create_token, create_world, get_call_status
from daemons import wait_until
from harness import ADMIN_TOKEN, TestCase, start_server
from http_harness import get_method_path

NESTED_SITES = Path(__file__).parents[1] / "server/generator/nested_sites.toml"
WORLD = {"seed": "1"}
LARGE_VIEWS = [{"x": 100 * n, "radius": 32} for n in range(3)]


def make_costly_world(seed):
    return {"seed": str(seed), "settings": {"frequency": "0.0002", "sea_level": "0.7"}}


class IsolationTest(TestCase):
    def setUp(self):
        super().setUp()
        shutil.copy(NESTED_SITES, self.directory)
        flags = ["--threads=1", "--cache-mb=32", f"--recipes={self.directory}"]
        self.server = self.enterContext(start_server(*flags))
        self.flood_channel = self.open_connection()

    def open_connection(self):
        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.http2.bdp_probe", 0)]
        return self.enterContext(grpc.insecure_channel(self.server.address, options))

    def start_call(self, channel, method, **request):
        """Starts a call that reads nothing until it is iterated."""
        body = METHODS[method].input_type._concrete_class(**request).SerializeToString()
        return channel.unary_stream(get_method_path(method))(body, timeout=120)

    def get_metric(self, name):
        return self.server.get_metrics()[name]

    def count_calls(self, method, code):
        return self.get_metric(f'terrane_calls_total{{method="{method}",code="{code}"}}')

    def count_calls_in_progress(self, method):
        return self.get_metric(f'terrane_calls_in_progress{{method="{method}"}}')

    def assert_served(self, token, method, **request):
        self.assertEqual(get_call_status(self.server, token, method, **request), ("OK", ""))

    def test_players_and_the_admin_are_served_before_a_backlog_of_costly_worlds(self):
        create_world(self.server, "home", source={"recipe": "dungeon", "seed": "1"})
        token = create_token(self.server, "home", "EDITOR").token
        home = {"name": "home"}
        look = {"views": [{"radius": 2}]}
        calls = [
            self.start_call(
                self.flood_channel, "Watch", start={"world": make_costly_world(n)}, look=look
            )
            for n in range(1000)
        ]
        wait_until(lambda: self.count_calls_in_progress("Watch") == len(calls))

        self.assert_served(None, "Watch", start={"world": WORLD}, look=look)
        self.assert_served(None, "GetChunk", world=WORLD, x=1000)
        self.assert_served(token, "Watch", start={"world": home}, look=look)
        self.assert_served(token, "Edit", world=home, tiles=[{"layer": "ground", "tile": 2}])
        self.assert_served(ADMIN_TOKEN, "ListWorlds")
        self.assert_served(ADMIN_TOKEN, "BackupWorld", **home)
        self.assertLess(self.get_metric("terrane_view_seconds_count"), len(calls) / 2)

    def test_views_are_charged_only_the_chunks_that_exist(self):
        island = {"world": {"recipe": "island", "seed": "1"}}
        views = [{"radius": 32}] * 3
        calls = [
            self.start_call(self.flood_channel, "Watch", start=island, look={"views": views})
            for _ in range(200)
        ]
        for call in calls:
            next(call)
        self.assertEqual(self.get_metric('terrane_limit_used{limit="chunks in view"}'), 0)

    def test_a_full_quota_evicts_its_holder_for_another_connection(self):
        large_image = {"area": {"width": 8192, "height": 8192}, "tiles_per_pixel": 16}
        small_image = {"area": {"width": 64, "height": 64}}
        long_search = {"kind": "spawn", "origin": {"x": 1 << 20}, "max_distance": 10_000}
        large_views = {
            "start": {"world": WORLD, "window_bytes": 1024},
            "look": {"views": LARGE_VIEWS},
        }
        world = {"world": WORLD}
        for limit, method, count, flood_request, request in [
            ("pictures being drawn", "RenderMap", 65, world | large_image, world | small_image),
            (
                "pixels being drawn",
                "RenderMap",
                3,
                world | {"area": {"width": 8192, "height": 4096}},
                world | small_image,
            ),
            ("searches", "Locate", 257, world | long_search, world | {"kind": "spawn"}),
            ("chunks in view", "Watch", 20, large_views, large_views),
        ]:
            with self.subTest(limit):
                refusals = f'terrane_refusals_total{{limit="{limit}"}}'
                before = self.count_calls(method, "unavailable")
                channel = self.open_connection()
                calls = [self.start_call(channel, method, **flood_request) for _ in range(count)]

                def count_ended():
                    return self.count_calls(method, "unavailable") - before

                wait_until(lambda: self.get_metric(refusals) > 0)
                wait_until(lambda: self.count_calls_in_progress(method) + count_ended() == count)
                self.assert_served(None, method, **request)
                wait_until(lambda: count_ended() == self.get_metric(refusals) > 1)
                for call in calls:
                    call.cancel()
                wait_until(lambda: self.count_calls_in_progress(method) == 0)

    def test_unread_streams_hold_bounded_memory_and_shut_nobody_out(self):
        request = {"world": WORLD, "width": 16, "height": 16, "encoding": "ENCODING_NONE"}
        self.assertGreater(
            len(list(self.start_call(self.flood_channel, "GetChunks", **request))), 1
        )
        calls = [self.start_call(self.flood_channel, "GetChunks", **request) for _ in range(1024)]
        wait_until(lambda: self.count_calls_in_progress("GetChunks") == len(calls))
        unsent = 'terrane_limit_used{limit="bytes of unsent replies"}'
        wait_until(lambda: self.get_metric(unsent) >= 16 << 20)
        self.assertGreater(
            len(list(self.start_call(self.open_connection(), "GetChunks", **request))), 1
        )
        self.assertLess(self.get_metric(unsent), 17 << 20)

    def test_streams_of_a_resolved_world_are_rejected_past_the_queueing_delay(self):
        world = {"recipe": "nested_sites", "seed": "1"}
        self.assert_served(None, "DescribeWorld", world=world)

        def start_stream(channel, x):
            return self.start_call(channel, "GetChunks", world=world, x=x, width=1, height=1)

        calls = [start_stream(self.flood_channel, 100 * n) for n in range(200)]
        time.sleep(2.2)
        with self.assert_rpc_error(grpc.StatusCode.UNAVAILABLE, "2000 ms of queueing delay"):
            next(start_stream(self.flood_channel, -100))
        self.assert_served(None, "GetChunks", world=WORLD, width=2, height=2)
        self.assertFalse(all(call.done() for call in calls))

    def test_cancelled_calls_free_the_workers_and_the_server_stops_cleanly(self):
        calls = [
            self.start_call(
                self.flood_channel, "GetChunk", world={"recipe": "nested_sites", "seed": str(n)}
            )
            for n in range(40)
        ]
        wait_until(lambda: self.count_calls_in_progress("GetChunk") > 30)
        for call in calls:
            call.cancel()
        wait_until(lambda: self.count_calls_in_progress("GetChunk") == 0)
        before = self.server.get_cpu_seconds()
        time.sleep(0.5)
        self.assertLess(self.server.get_cpu_seconds() - before, 0.1)
        self.server.process.send_signal(signal.SIGTERM)
        self.assertEqual(self.server.process.wait(30), 0)


if __name__ == "__main__":
    unittest.main()
