"""Tests incomplete gRPC requests, written as raw HTTP/2 frames."""

import contextlib
import unittest

from access_harness import get_call_status, start_call, yield_then_block
from daemons import wait_until
from harness import TestCase, start_server
from http2_harness import Http2Connection

WATCH = {"start": {"world": {"seed": "1"}, "heartbeat_seconds": 1}}


class PartialRequestTest(TestCase):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(start_server("--max-connections=100"))

    def test_partial_requests_use_bounded_memory_and_cancel_no_other_call(self):
        player = start_call(self.server, None, "Watch", yield_then_block(self, WATCH))
        next(player)
        for _ in range(5):
            connection = self.enterContext(Http2Connection(self.server, "127.0.0.2"))
            with contextlib.suppress(ConnectionError):
                for call in range(50):
                    connection.begin_request(2 * call + 1, 4 << 20)
        self.assertEqual(
            get_call_status(self.server, None, "GetChunk", world={"seed": "1"}), ("OK", "")
        )
        self.assertLess(self.server.get_peak_memory_mib(), 300)
        self.assertIn("incomplete requests exceeded", self.server.read_log())
        next(player)
        self.assertTrue(player.is_active())

    def test_streams_without_a_request_share_a_quota(self):
        for _ in range(3):
            connection = self.enterContext(Http2Connection(self.server, "127.0.0.2"))
            for call in range(1000):
                connection.open_stream(2 * call + 1, "Watch")
        metric = 'terrane_refusals_total{limit="idle gRPC streams"}'
        wait_until(lambda: self.server.get_metrics()[metric] > 0)
        self.assertEqual(get_call_status(self.server, None, "Watch", **WATCH), ("OK", ""))


if __name__ == "__main__":
    unittest.main()
