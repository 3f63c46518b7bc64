"""Tests that a transport's thread serves a light client before a flood that arrived earlier.

The server is stopped while the requests are sent, so that all of them are pending at once.
"""

import json
import re
import unittest

from terrane.v1.chunk_messages_pb2 import DescribeWorldRequest

from harness import TestCase, start_server
from http2_harness import END_STREAM, HEADERS, Http2Connection
from http_abuse_test import build_request_head
from http_harness import open_socket, post_json, read_to_end

REQUEST = {"world": {"seed": "1"}}
FLOOD_SIZE = 500


class EventOrderTest(TestCase):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(start_server("--threads=1", "--trusted-proxies=127.0.0.1"))
        post_json(self.server, "DescribeWorld", REQUEST)  # Caches the world.

    def test_http_request_overtakes_the_connections_of_another_address(self):
        sources = ["127.0.0.2"] * FLOOD_SIZE + ["127.0.0.3"]
        *flood, player = [self.enterContext(open_socket(self.server, item)) for item in sources]
        player.sendall(b"HEAD /healthz HTTP/1.1\r\n\r\n")
        player.recv(4096)  # Every connection has now been accepted.
        body = json.dumps(REQUEST).encode()
        request = build_request_head("DescribeWorld", f"Content-Length: {len(body)}") + body
        with self.server.suspend():
            for connection in flood:
                connection.sendall(request)
            player.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
        served = re.search(rb'method="DescribeWorld",code="ok"} (\d+)', read_to_end(player))
        self.assertLess(int(served[1]), FLOOD_SIZE / 2)

    def test_grpc_call_overtakes_the_calls_of_another_address(self):
        """One proxy connection carries both clients, so its frames show the server's order."""
        connection = self.enterContext(Http2Connection(self.server))
        connection.receive()
        request = DescribeWorldRequest(**REQUEST)
        with self.server.suspend():
            for index, client in enumerate(["203.0.113.1"] * FLOOD_SIZE + ["203.0.113.2"]):
                connection.start_unthrottled_call(
                    2 * index + 1, "DescribeWorld", request, {"x-forwarded-for": client}
                )
        completed = []
        while 2 * FLOOD_SIZE + 1 not in completed:
            frame_type, flags, stream = connection.receive()
            if frame_type == HEADERS and flags & END_STREAM:
                completed.append(stream)
        self.assertLess(len(completed), FLOOD_SIZE / 2)


if __name__ == "__main__":
    unittest.main()
