"""Tests how clients share --max-connections, and how overload is reported."""

import base64
import json
import select
import unittest

import grpc
from google.protobuf import any_pb2, duration_pb2
from terrane.v1 import chunk_messages_pb2 as messages
from terrane.v1 import chunk_service_pb2_grpc
from terrane.v1.watch_messages_pb2 import WatchRequest

from access_harness import yield_then_block
from daemons import wait_until
from harness import (
    ADMIN_TOKEN,
    TERRANE,
    ServerProcess,
    TestCase,
    get_admin_flags,
    get_cli_output,
    parse_fields,
    start_server,
)
from http_harness import (
    WebSocketClosedError,
    assert_watch_responds,
    connect_from,
    decode_envelopes,
    encode_envelope,
    get_method_path,
    post_json,
    send_request,
    start_watch,
)

LIMIT = 6
RESERVE_SIZE = 64
REQUEST = {"world": {"seed": "1"}}


def is_closed(connection):
    """Discards what `connection` has received, and returns whether that ends the stream."""
    try:
        while select.select([connection], [], [], 0)[0]:
            if not connection.recv(65536):
                return True
    except ConnectionResetError:
        return True
    return False


def count_closed(calls):
    return sum(is_closed(call.socket.sock) for call in calls)


def parse_retry_info(message):
    return duration_pb2.Duration.FromString(parse_fields(message)[1][0]).ToMilliseconds()


class ConnectionLimitTest(TestCase):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(
            start_server(f"--max-connections={LIMIT}", "--trusted-proxies=127.0.0.1")
        )

    def start_watches(self, count, source, forwarded_for=None):
        return [
            self.enterContext(start_watch(self.server, source, forwarded_for)) for _ in range(count)
        ]

    def open_grpc_connection(self):
        options = [("grpc.use_local_subchannel_pool", 1)]
        channel = self.enterContext(grpc.insecure_channel(self.server.address, options))
        return chunk_service_pb2_grpc.ChunkServiceStub(channel)

    def start_grpc_watch(self, forwarded_for):
        call = self.open_grpc_connection().Watch(
            yield_then_block(self, WatchRequest(start=REQUEST, look={"id": 1})),
            metadata=[("x-forwarded-for", forwarded_for)],
        )
        next(call)
        return call

    def assert_operator_is_served(self, server):
        for path in "/healthz", "/readyz", "/metrics":
            self.assertEqual(send_request(server, "GET", path).status, 200)
        self.assertEqual(get_cli_output("health", "--server", server.address), "serving\n")
        get_cli_output("world", "list", *get_admin_flags(server))
        server.call("WorldService/ListWorlds", {})

    def test_idle_connections_lock_out_nobody_even_at_their_own_address(self):
        with start_server(f"--max-connections={LIMIT}") as server:
            player = self.enterContext(start_watch(server, "127.0.0.1"))
            idle_connections = [
                self.enterContext(connect_from("127.0.0.1", address))
                for address in [server.address, server.http] * 100
            ]
            open_count = LIMIT - 1 + RESERVE_SIZE
            wait_until(lambda: sum(map(is_closed, idle_connections)) == 200 - open_count)
            self.assert_operator_is_served(server)
            self.enterContext(start_watch(server, "127.0.0.1"))
            assert_watch_responds(player)
            self.assertIn("rejecting connections", server.read_log())

    def test_health_check_survives_a_burst_of_connections_from_its_own_address(self):
        self.start_watches(LIMIT, "127.0.0.2")
        with self.server.suspend():
            probe = self.enterContext(connect_from("127.0.0.2", self.server.http))
            probe.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
            for _ in range(4 * RESERVE_SIZE):
                self.enterContext(connect_from("127.0.0.2", self.server.http))
        self.assertEqual(probe.recv(12), b"HTTP/1.1 200")

    def test_operator_is_served_without_evicting_a_player(self):
        players = self.start_watches(LIMIT, "127.0.0.2")
        self.assert_operator_is_served(self.server)
        self.assertEqual(count_closed(players), 0)

    def test_new_addresses_evict_the_largest_holder_down_to_an_equal_share(self):
        small_holder = self.start_watches(1, "127.0.0.2")
        large_holder = self.start_watches(LIMIT - 1, "127.0.0.3")
        self.start_watches(2, "127.0.0.4")
        with self.assertRaisesRegex(WebSocketClosedError, "UNAVAILABLE"):
            self.start_watches(1, "127.0.0.4")
        wait_until(lambda: count_closed(large_holder) == 2)
        assert_watch_responds(small_holder[0])

    def test_forwarded_address_is_ignored_from_an_untrusted_peer(self):
        self.start_watches(LIMIT, "127.0.0.2", "203.0.113.1")
        with self.assertRaisesRegex(WebSocketClosedError, "UNAVAILABLE"):
            self.start_watches(1, "127.0.0.2", "203.0.113.2")

    def test_grpc_calls_are_charged_to_the_forwarded_ipv6_network(self):
        calls = [self.start_grpc_watch(f"2001:db8:0:1::{index}") for index in range(LIMIT)]
        with self.assert_rpc_error(grpc.StatusCode.UNAVAILABLE, "connections"):
            self.start_grpc_watch("2001:db8:0:1:ffff::")
        self.start_grpc_watch("2001:db8:0:2::")
        wait_until(lambda: sum(call.done() for call in calls) == 1)

    def test_closed_grpc_connections_free_their_capacity(self):
        for _ in range(LIMIT + 1):
            get_cli_output("info", "--seed=1", f"--server={self.server.address}")
        self.start_watches(LIMIT, "127.0.0.2")
        self.assertNotIn("rejecting connections", self.server.read_log())

    def test_connections_cannot_exhaust_the_file_descriptors(self):
        command = ["prlimit", "--nofile=64:64", TERRANE, "serve", "--grpc=127.0.0.1:0"]
        with ServerProcess([*command, "--threads=2"]) as server:
            connections = [
                self.enterContext(connect_from("127.0.0.1", server.address)) for _ in range(100)
            ]
            wait_until(lambda: sum(map(is_closed, connections)) > 100 - 48)
            self.assert_operator_is_served(server)

    def test_overload_has_a_retry_delay_in_every_protocol(self):
        self.start_watches(LIMIT, "127.0.0.1", "203.0.113.1")
        client = {"x_forwarded_for": "203.0.113.1"}
        cause = f"the server is at its limit of {LIMIT} connections"

        with self.assertRaises(grpc.RpcError) as raised:
            self.open_grpc_connection().GetChunk(
                messages.GetChunkRequest(**REQUEST), metadata=[("x-forwarded-for", "203.0.113.1")]
            )
        trailers = dict(raised.exception.trailing_metadata())
        self.assertEqual(raised.exception.code(), grpc.StatusCode.UNAVAILABLE)
        self.assertEqual(trailers["grpc-retry-pushback-ms"], "2000")
        fields = parse_fields(trailers["grpc-status-details-bin"])
        status = {number: value for number, [value] in fields.items()}
        detail = any_pb2.Any.FromString(status[3])
        self.assertEqual(
            (status[1], status[2].decode(), detail.type_url, parse_retry_info(detail.value)),
            (14, cause, "type.googleapis.com/google.rpc.RetryInfo", 2000),
        )

        def post(method, body, content_type):
            path = get_method_path(method)
            return send_request(
                self.server, "POST", path, body, content_type=content_type, **client
            )

        unary = post("GetChunk", "{}", "application/json")
        self.assertEqual((unary.status, unary.getheader("retry-after")), (503, "2"))
        self.assertEqual(unary.getheader("access-control-expose-headers"), "Retry-After")
        stream = post("GetChunks", encode_envelope(b"{}"), "application/connect+json")
        for error in json.loads(unary.data), decode_envelopes(stream.data)[1]["error"]:
            [detail] = error["details"]
            self.assertEqual((error["code"], error["message"]), ("unavailable", cause))
            self.assertEqual(detail["type"], "google.rpc.RetryInfo")
            self.assertEqual(detail["debug"], {"retryDelay": "2.000s"})
            self.assertEqual(parse_retry_info(base64.b64decode(detail["value"] + "==")), 2000)

        with self.assertRaises(WebSocketClosedError) as raised:
            self.start_watches(1, "127.0.0.1", "203.0.113.1")
        self.assertEqual(raised.exception.args, ("UNAVAILABLE", cause + ' {"retryDelay":"2.000s"}'))

        admin = f"Bearer {ADMIN_TOKEN}"
        status, _ = post_json(self.server, "GetChunk", REQUEST, authorization=admin, **client)
        self.assertEqual(status, 200)


if __name__ == "__main__":
    unittest.main()
