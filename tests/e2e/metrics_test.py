"""Tests metrics and logs."""

import json
import shutil
import subprocess
import unittest
from functools import partial

from access_harness import create_token, create_world, get_call_status
from harness import (
    ADMIN_TOKEN,
    TERRANE,
    ServerProcess,
    TestCase,
    create_chunk_stub,
    get_chunk,
    start_server,
)
from http_harness import WatchSocket, get_method_path, post_json, send_request

WORLD = {"seed": "counted"}


class MetricsTest(TestCase):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(start_server("--cache-mb=32"))

    def test_metrics_count_calls_on_both_ports(self):
        create_world(self.server, "home")
        chest = {"kind": "chest", "area": {"width": 1, "height": 1}}
        get_call_status(self.server, ADMIN_TOKEN, "Edit", world={"name": "home"}, objects=[chest])
        before = self.server.get_metrics()
        get_chunk(create_chunk_stub(self.server, ADMIN_TOKEN), {"name": "home"})
        get_chunk(create_chunk_stub(self.server), WORLD)
        post_json(self.server, "GetChunk", {"world": WORLD})
        post_json(self.server, "GetChunk", {})
        with WatchSocket(self.server) as call:
            call.send(start={"world": WORLD}, look={"id": 1, "views": [{"radius": 1}]})
            call.read_until_complete()
            after = self.server.get_metrics()
        for name, increase in {
            'terrane_chunks_total{source="generator"}': 9,
            'terrane_chunks_total{source="cache"}': 2,
            'terrane_chunks_total{source="store"}': 1,
            'terrane_calls_total{method="GetChunk",code="invalid_argument"}': 1,
            'terrane_call_seconds_bucket{method="GetChunk",le="+Inf"}': 3,
            "terrane_watchers": 1,
            "terrane_view_seconds_count": 1,
            'terrane_limit_used{limit="Watch calls"}': 1,
        }.items():
            self.assertEqual(after[name] - before[name], increase, name)
        self.assertEqual(after['terrane_calls_total{method="GetChunk",code="ok"}'], 3)
        self.assertEqual(after["terrane_edits_total"], 1)
        self.assertEqual(after['terrane_cache_max_bytes{cache="chunks"}'], 20 << 20)
        self.assertGreater(after['terrane_cache_bytes{cache="chunks"}'], 0)

    def test_requests_cannot_create_new_series(self):
        names = self.server.get_metrics().keys()
        create_world(self.server, "home")
        post_json(self.server, "GetChunk", {"world": {"seed": "1", "recipe": "mine"}})
        send_request(self.server, "GET", get_method_path("GetChunk") + "Of")
        self.assertEqual(self.server.get_metrics().keys(), names)

    @unittest.skipUnless(shutil.which("promtool"), "SKIPPED: promtool is not installed")
    def test_promtool_accepts_the_metrics(self):
        page = send_request(self.server, "GET", "/metrics").data
        result = subprocess.run(["promtool", "check", "metrics"], input=page, capture_output=True)
        self.assertEqual((result.returncode, result.stderr), (0, b""))


class MetricsAccessTest(TestCase):
    """The public addresses appear only in headers. 127.0.0.9 is the trusted proxy."""

    def test_metrics_need_the_admin_token_unless_the_client_is_known_to_be_private(self):
        with start_server("--trusted-proxies=127.0.0.8/30,10.9.9.9") as server:
            for source, headers, expected_status in [
                ("127.0.0.1", {}, 200),
                ("127.0.0.9", {}, 200),
                ("127.0.0.9", {"x_forwarded_for": "192.168.1.5"}, 200),
                ("127.0.0.9", {"x_forwarded_for": "fd00::1, 10.9.9.9"}, 200),
                ("127.0.0.9", {"x_forwarded_for": "203.0.113.7"}, 401),
                ("127.0.0.9", {"x_forwarded_for": "::ffff:203.0.113.7"}, 401),
                ("127.0.0.9", {"x_forwarded_for": "127.0.0.1, 203.0.113.7"}, 401),
                ("127.0.0.9", {"x_forwarded_for": "203.0.113.7, 10.1.1.1"}, 401),
                ("127.0.0.9", {"x_forwarded_for": "unknown"}, 401),
                ("127.0.0.9", {"forwarded": "for=203.0.113.7"}, 401),
                ("127.0.0.1", {"x_forwarded_for": "192.168.1.5"}, 401),
                ("127.0.0.1", {"x_real_ip": "203.0.113.7"}, 401),
            ]:
                with self.subTest(source=source, headers=headers):
                    get = partial(send_request, server, "GET", "/metrics", None, source, **headers)
                    self.assertEqual(get().status, expected_status)
                    self.assertEqual(get(authorization=f"Bearer {ADMIN_TOKEN}").status, 200)

            create_world(server, "home")
            player = f"Bearer {create_token(server, 'home').token}"
            response = send_request(server, "GET", "/metrics", via="1.1 x", authorization=player)
            self.assertEqual(response.status, 403)
            self.assertIn(b"--trusted-proxies", response.data)


class LogTest(TestCase):
    def test_each_line_of_a_json_log_is_one_object(self):
        data = self.directory / 'a "directory"\nof two lines'
        command = [TERRANE, "serve", "--grpc=127.0.0.1:0", f"--data={data}"]
        with ServerProcess(command, TERRANE_LOG_FORMAT="json") as server:
            not_utf8 = b"\x0a\x03\x12\x01\xff"
            send_request(
                server,
                "POST",
                get_method_path("GetChunk"),
                not_utf8,
                content_type="application/proto",
            )
            server.process.terminate()
            server.process.wait(30)
            entries = [json.loads(line) for line in server.read_log().splitlines()]
        self.assertIn(f"storing saved worlds in {data}", [entry["message"] for entry in entries])
        self.assertEqual({entry["level"] for entry in entries}, {"info"})
        self.assertRegex(entries[0]["time"], r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$")


if __name__ == "__main__":
    unittest.main()
