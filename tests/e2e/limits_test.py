"""Tests each documented limit, at and far above it, with the server's memory and CPU capped."""

import sqlite3
import unittest
from contextlib import closing

import grpc
from terrane.v1.edit_messages_pb2 import EditRequest
from terrane.v1.token_messages_pb2 import CreateTokenRequest
from terrane.v1.watch_messages_pb2 import WatchRequest

from access_harness import (
    METHODS,
    create_token,
    create_world,
    get_call_status,
    read_final_status,
    start_call,
    yield_then_block,
)
from daemons import wait_until
from harness import (
    ADMIN_TOKEN,
    TERRANE,
    ServerProcess,
    TestCase,
    create_chunk_stub,
    create_world_stub,
)
from http_harness import get_method_path, open_socket

WORLD = {"seed": "1"}
HOME = {"name": "home"}


class ResourceLimitedTestCase(TestCase):
    def setUp(self):
        super().setUp()
        prlimit = ["prlimit", f"--data={1 << 30}", "--cpu=60"]
        flags = ["--grpc=127.0.0.1:0", "--threads=1", "--cache-mb=32", "--stall-seconds=600"]
        self.server = self.enterContext(ServerProcess([*prlimit, TERRANE, "serve", *flags]))
        create_world(self.server, "home", source={"recipe": "dungeon", "seed": "1"})

    def tearDown(self):
        self.assertEqual(get_call_status(self.server, None, "ListRecipes"), ("OK", ""))


class RequestLimitTest(ResourceLimitedTestCase):
    def assert_limit(self, method, limit, excessive, request, token=None, reported_limit=None):
        with self.subTest(method=method, limit=limit):
            self.assertEqual(
                get_call_status(self.server, token, method, **request(limit)), ("OK", "")
            )
            code, message = get_call_status(self.server, token, method, **request(excessive))
            self.assertIn(
                code, ["INVALID_ARGUMENT", "RESOURCE_EXHAUSTED", "PERMISSION_DENIED"], message
            )
            self.assertIn(str(reported_limit or limit), message)

    def test_read_requests(self):
        self.assert_limit("GetChunk", 1024, 16_000, lambda n: {"world": {"seed": "x" * n}})
        self.assert_limit(
            "GetChunk", 1, 1 << 22, lambda n: {"world": {"seed": "x" * n}}, reported_limit=16384
        )
        island = {"recipe": "island", "seed": "1"}
        self.assert_limit(
            "GetChunk",
            1024,
            4096,
            lambda n: {"world": island | {"settings": {"width": str(n), "height": str(n)}}},
        )
        self.assert_limit(
            "Locate",
            10_000,
            2**31 - 1,
            lambda n: {"world": WORLD, "kind": "spawn", "max_distance": n},
            reported_limit=100_000,
        )

    def test_render_map_size(self):
        def render_request(width, height, **zoom):
            return {"world": WORLD, "area": {"width": width, "height": height}, **zoom}

        self.assert_limit("RenderMap", 16384, 1 << 22, lambda n: render_request(n, 1))
        self.assert_limit(
            "RenderMap", 64, 1 << 30, lambda n: render_request(1, 1, pixels_per_tile=n)
        )
        self.assert_limit(
            "RenderMap", 16, 1 << 30, lambda n: render_request(1, 1, tiles_per_pixel=n)
        )
        self.assert_limit(
            "RenderMap",
            32,
            256,
            lambda n: render_request(256, n, pixels_per_tile=64),
            reported_limit=1 << 25,
        )
        self.assert_limit(
            "RenderMap",
            16384,
            1 << 18,
            lambda n: render_request(n, n, tiles_per_pixel=16),
            reported_limit=1 << 28,
        )

    def test_watch_requests(self):
        def watch_request(views, **start):
            return {"start": {"world": WORLD, **start}, "look": {"views": views}}

        self.assert_limit("Watch", 32, 2**32 - 1, lambda n: watch_request([{"radius": n}]))
        self.assert_limit("Watch", 1024, 100_000, lambda n: watch_request([{}] * n))
        self.assert_limit(
            "Watch", 3, 1024, lambda n: watch_request([{"radius": 32}] * n), reported_limit=16384
        )
        self.assert_limit(
            "Watch", 1, 1 << 20, lambda n: watch_request([{}] * n), reported_limit=512 << 10
        )
        self.assert_limit("Watch", 60, 1 << 30, lambda n: watch_request([{}], heartbeat_seconds=n))
        self.assert_limit(
            "Watch", 1 << 20, 1 << 31, lambda n: watch_request([{}], max_message_bytes=n)
        )

    def test_edit_requests(self):
        token = create_token(self.server, "home", "EDITOR").token
        tile = {"layer": "ground", "tile": 2}

        def chest_request(count, x=0, width=1, data=b""):
            area = {"x": x, "width": width, "height": 1}
            return {
                "world": HOME,
                "objects": [{"kind": "chest", "area": area, "data": data}] * count,
            }

        for limit, excessive, request, reported_limit in [
            (16384, 40_000, lambda n: {"world": HOME, "tiles": [tile] * n}, None),
            (1, 300_000, lambda n: {"world": HOME, "tiles": [tile] * n}, 512 << 10),
            (
                64,
                10_000,
                lambda n: {"world": HOME, "tiles": [tile | {"x": 64 * i} for i in range(n)]},
                None,
            ),
            (64, 100_000, lambda n: {"world": HOME, "tiles": [tile], "request_id": "x" * n}, None),
            (256, 10_000, chest_request, None),
            (64, 2**25 - 1, lambda n: chest_request(1, width=64 * n), None),
            (8192, 500_000, lambda n: chest_request(1, data=b"x" * n), None),
            (31, 60, lambda n: chest_request(n, x=-64 * n, data=b"x" * 8192), 256 << 10),
        ]:
            self.assert_limit("Edit", limit, excessive, request, token, reported_limit)

    def test_world_service_requests(self):
        self.assert_limit(
            "CreateWorld", 64, 100_000, lambda n: {"name": "x" * n, "source": WORLD}, ADMIN_TOKEN
        )
        self.assert_limit(
            "RevokeTokens",
            500,
            100_000,
            lambda n: {
                "name": "home",
                "token_ids": [create_token(self.server, "home").token_id] * n,
            },
            create_token(self.server, "home", "OWNER").token,
            reported_limit=16384,
        )

    def test_revoked_tokens(self):
        stub = create_world_stub(self.server)
        request = CreateTokenRequest(name="home", role="ROLE_READER")
        ids = [stub.CreateToken(request).token_id for _ in range(6000)]
        self.assert_limit(
            "RevokeTokens",
            4096,
            6000,
            lambda n: {"name": "home", "token_ids": ids[:n]},
            ADMIN_TOKEN,
        )

    def test_backup_fragment_size(self):
        for size, code in (1 << 20, "INVALID_ARGUMENT"), (8 << 20, "RESOURCE_EXHAUSTED"):
            fragment = {"name": "copy", "data": bytes(size)}
            self.assertEqual(
                get_call_status(self.server, ADMIN_TOKEN, "RestoreWorld", **fragment)[0], code
            )

    def test_large_looks_in_quick_succession(self):
        first = {"start": {"world": WORLD, "window_bytes": 1024}}
        look = {"look": {"views": [{"radius": 32}] * 3}}
        # The last request is invalid, so the call ends even if the looks are allowed.
        for looks, cause in (39, "only the first"), (2000, "500000 chunks"):
            call = start_call(self.server, None, "Watch", [first, *[look] * looks, first])
            self.assertIn(cause, read_final_status(call)[1])


class ServerLimitTest(ResourceLimitedTestCase):
    def saturate(self, method, request, count, limit_name, quota_per_call=None):
        """Starts `count` calls that never read, and returns how many stay in progress."""
        body = METHODS[method].input_type._concrete_class(**request).SerializeToString()
        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.http2.bdp_probe", 0)]
        calls = []
        for first in range(0, count, 1000):
            channel = self.enterContext(grpc.insecure_channel(self.server.address, options))
            call = channel.unary_stream(get_method_path(method))
            calls += [call(body) for _ in range(min(1000, count - first))]
        label = f'{{limit="{limit_name}"}}'
        metrics = {}
        in_progress = f'terrane_calls_in_progress{{method="{method}"}}'

        def has_settled():
            metrics.update(self.server.get_metrics())
            active_count = metrics[in_progress]
            rejected_count = metrics[f'terrane_calls_total{{method="{method}",code="unavailable"}}']
            finished_count = metrics[f'terrane_calls_total{{method="{method}",code="ok"}}']
            # A call counts as in progress before admission; wait until each has acquired its
            # quota.
            admitted = (
                quota_per_call is None
                or active_count * quota_per_call == metrics["terrane_limit_used" + label]
            )
            return active_count + rejected_count + finished_count == count and admitted

        wait_until(has_settled, "each call to be admitted, rejected or finished")
        self.assertGreater(metrics["terrane_refusals_total" + label], 0)
        return metrics[in_progress]

    def test_concurrent_searches(self):
        request = {
            "world": WORLD,
            "kind": "spawn",
            "origin": {"x": 1 << 20},
            "max_distance": 10_000,
        }
        self.assertLessEqual(self.saturate("Locate", request, 2000, "searches"), 256)

    def test_concurrent_renders(self):
        request = {"world": WORLD, "area": {"width": 8192, "height": 8192}, "tiles_per_pixel": 16}
        self.assertEqual(self.saturate("RenderMap", request, 2000, "pictures being drawn"), 64)

    def test_pixels_in_progress(self):
        request = {"world": WORLD, "area": {"width": 8192, "height": 4096}}
        self.assertEqual(self.saturate("RenderMap", request, 60, "pixels being drawn"), 2)

    def test_chunks_in_view(self):
        views = [{"x": 100 * n, "radius": 32} for n in range(3)]
        request = {"start": {"world": WORLD, "window_bytes": 1024}, "look": {"views": views}}
        quota_per_call = 3 * 65**2 - 128
        self.assertEqual(
            self.saturate("Watch", request, 1000, "chunks in view", quota_per_call),
            (2**17 + 32 * 1536) // quota_per_call,
        )

    def test_watch_calls(self):
        request = {"start": {"world": WORLD}}
        self.assertEqual(
            self.saturate("Watch", request, 34_000, "Watch calls", quota_per_call=1), 32768
        )

    def test_calls_on_one_connection(self):
        def get_watcher_count():
            return self.server.get_metrics()["terrane_watchers"]

        channel = self.enterContext(grpc.insecure_channel(self.server.address))
        # A client learns the limit from the server's first frame.
        grpc.channel_ready_future(channel).result(60)
        watch = channel.unary_stream(get_method_path("Watch"))
        body = WatchRequest(start={"world": WORLD}).SerializeToString()
        calls = [watch(body) for _ in range(1100)]
        wait_until(lambda: get_watcher_count() >= 1024)
        with self.assert_rpc_error(grpc.StatusCode.DEADLINE_EXCEEDED, ""):
            channel.unary_unary(get_method_path("ListRecipes"))(b"", timeout=1)
        self.assertEqual(get_watcher_count(), 1024)
        for call in calls[:1000]:
            call.cancel()
        wait_until(lambda: get_watcher_count() == 100, "the calls that were queued")

    def test_backups_and_restores(self):
        for n in range(8):
            call = start_call(
                self.server,
                ADMIN_TOKEN,
                "RestoreWorld",
                yield_then_block(self, {"name": f"copy{n}"}),
            )
            self.addCleanup(call.cancel)
        wait_until(
            lambda: (
                self.server.get_metrics()['terrane_limit_used{limit="backups and restores"}'] == 8
            )
        )
        rejections = {
            get_call_status(self.server, ADMIN_TOKEN, "BackupWorld", **HOME) for _ in range(100)
        }
        self.assertEqual(
            rejections,
            {("UNAVAILABLE", "the server is at its limit of 8 backups and restores")},
        )

    def test_pending_edits(self):
        stub = create_chunk_stub(self.server, ADMIN_TOKEN)
        chest = {"kind": "chest", "area": {"width": 1, "height": 1}, "data": bytes(8192)}
        request = EditRequest(world=HOME, objects=[chest] * 30, request_id="repeated")

        def start_edits(count):
            return [stub.Edit.future(request, timeout=60) for _ in range(count)]

        self.assertEqual({call.code().name for call in start_edits(120)}, {"OK"})
        # Block commits until the first rejection, so that the queue fills even if this
        # process sends edits more slowly than the server stores them.
        with closing(sqlite3.connect(self.server.data_directory / "worlds.sqlite")) as database:
            database.execute("BEGIN IMMEDIATE")
            calls = start_edits(200)
            wait_until(lambda: any(call.done() for call in calls))
        calls += start_edits(100)
        self.assertEqual({call.code().name for call in calls}, {"OK", "UNAVAILABLE"})

    def test_idle_connections(self):
        for _ in range(900):
            self.enterContext(open_socket(self.server))
        self.assertLess(self.server.get_metrics()["process_resident_memory_bytes"], 100 << 20)


if __name__ == "__main__":
    unittest.main()
