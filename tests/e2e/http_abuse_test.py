"""Tests malformed, oversized, partial and missing requests on the HTTP port."""

import contextlib
import random
import re
import select
import time
import unittest

import websocket

from access_harness import create_token, create_world
from daemons import wait_until
from harness import ADMIN_TOKEN, TestCase, start_server
from http_harness import (
    WatchSocket,
    get_method_path,
    open_socket,
    post_json,
    read_to_end,
    send_request,
)

ADMIN_HEADERS = {"authorization": f"Bearer {ADMIN_TOKEN}"}


def build_request_head(call, header):
    request_line = f"POST {get_method_path(call)} HTTP/1.1"
    return f"{request_line}\r\nContent-Type: application/json\r\n{header}\r\n\r\n".encode()


class AbuseTest(TestCase):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(start_server("--stall-seconds=2", "--threads=1"))
        self.max_memory_mib = 150

    def tearDown(self):
        self.assertEqual(send_request(self.server, "GET", "/healthz").status, 200)
        self.assertLess(self.server.get_peak_memory_mib(), self.max_memory_mib)

    def send_raw_request(self, request):
        with open_socket(self.server) as connection:
            connection.sendall(request)
            return read_to_end(connection)

    def test_malformed_json_is_rejected(self):
        nested = b'{"world":' * 5000
        for body in (
            b"",
            b"{",
            b"[1]",
            b'{"x": 1e99}',
            b'{"world": {"seed": "\xff"}}',
            b"\0" * 99,
            nested,
        ):
            with self.subTest(body=body[:30]):
                status, error = post_json(self.server, "GetChunk", body)
                self.assertEqual((status, error["code"]), (400, "invalid_argument"))

    def test_json_nesting_is_limited_but_brackets_in_strings_are_not(self):
        for start in b'{"tiles":', b"{'request_id':'\"','tiles':", b'{"request_id":"\\"","tiles":':
            status, error = post_json(
                self.server, "Edit", start + b"[" * 2_000_000, **ADMIN_HEADERS
            )
            self.assertEqual(status, 429)
            self.assertIn("32768 JSON objects and arrays", error["message"])
        quoted = {"world": {"name": "home"}, "requestId": "[" * 100_000}
        self.assertEqual(
            post_json(self.server, "Edit", quoted, **ADMIN_HEADERS)[1]["code"], "not_found"
        )

    def test_large_json_is_authorized_before_it_is_parsed(self):
        create_world(self.server, "home")
        malformed = b"?" * 60_000
        for call, token, code in [
            ("Edit", None, "unauthenticated"),
            ("Edit", create_token(self.server, "home").token, "permission_denied"),
            ("Edit", create_token(self.server, "home", "EDITOR").token, "invalid_argument"),
            ("GetChunk", "invalid", "unauthenticated"),
            ("GetChunk", None, "invalid_argument"),
            ("UpdateWorld", None, "unauthenticated"),
        ]:
            with self.subTest(call=call, code=code):
                bearer = token and f"Bearer {token}"
                _, error = post_json(self.server, call, malformed, authorization=bearer)
                self.assertEqual(error["code"], code)

    def test_large_json_does_not_block_other_connections(self):
        body = b'{"tiles":[' + b",".join([b'{"x":1,"y":1,"tile":1,"expect":1}'] * 30_000) + b"]}"
        bearer = f"Authorization: {ADMIN_HEADERS['authorization']}"
        request = build_request_head("Edit", f"{bearer}\r\nContent-Length: {len(body)}") + body
        buffered_bytes_metric = 'terrane_limit_used{limit="bytes of requests arriving"}'

        def responds_while_parsing_the_request():
            seen = set()
            with open_socket(self.server) as connection:
                connection.sendall(request)
                while not select.select([connection], [], [], 0)[0]:
                    seen.add(self.server.get_metrics()[buffered_bytes_metric])
                self.assertEqual(connection.recv(12)[9:], b"400")
            return len(body) in seen

        wait_until(responds_while_parsing_the_request)

    def test_request_timeout_starts_at_the_first_byte(self):
        with open_socket(self.server) as connection:
            time.sleep(0.3)
            start_time = time.monotonic()
            connection.sendall(b"POST /terrane")
            self.assertEqual(connection.recv(12)[9:], b"408")
            self.assertGreaterEqual(time.monotonic() - start_time, 2)

    def test_mutated_requests_get_a_response_or_a_close(self):
        body = b'{"world": {"seed": "1", "settings": {"sea_level": "0.5"}}, "x": -4}'
        valid_request = build_request_head("GetChunk", f"Content-Length: {len(body)}") + body
        rng = random.Random(5)
        for _ in range(500):
            mutated = bytearray(valid_request)
            for _ in range(rng.randint(1, 3)):
                mutated[rng.randrange(len(valid_request))] = rng.randrange(256)
            with open_socket(self.server) as connection:
                connection.sendall(mutated)
                connection.shutdown(1)
                self.assertRegex(read_to_end(connection), rb"\A(HTTP/1\.[01] [24]|\Z)")

    def test_oversized_requests_are_rejected_before_they_are_fully_received(self):
        chunk = b"100000\r\n" + b" " * 0x100000 + b"\r\n"
        chunked = build_request_head("Edit", "Transfer-Encoding: chunked")
        for request, status in [
            (build_request_head("Edit", f"Content-Length: {1 << 40}"), b"429"),
            (chunked + chunk * 8, b"429"),
            (chunked + b"1;" + b"x" * 100_000, b"431"),
            (build_request_head("Edit", "Cookie: " + "x" * 100_000), b"431"),
            (b"\x16\x03\x01 not HTTP\r\n\r\n", b"400"),
        ]:
            with self.subTest(request=request[60:100]):
                self.assertEqual(self.send_raw_request(request)[9:12], status)

    def test_partial_and_idle_connections_time_out(self):
        prefixes = b"", b"POST /terrane", build_request_head("GetChunk", "Content-Length: 9") + b"{"
        connections = [self.enterContext(open_socket(self.server)) for _ in prefixes]
        for connection, start in zip(connections, prefixes):
            connection.sendall(start)
        idle_socket, partial_socket = (
            self.enterContext(WatchSocket(self.server)) for _ in range(2)
        )
        partial_socket.send(start={"world": {"seed": "1"}})
        partial_socket.socket.sock.sendall(b"\x82\x90mask1")
        self.assertEqual(
            [read_to_end(connection)[9:12] for connection in connections], [b"", b"408", b"408"]
        )
        for call in idle_socket, partial_socket:
            self.assertRaises(websocket.WebSocketConnectionClosedException, call.receive)

    def test_partial_bodies_share_one_memory_budget(self):
        # The bodies total 272 MiB. The peak varies with the order of evictions.
        self.max_memory_mib = 200
        request = build_request_head("Edit", "Content-Length: 2000000") + b" " * 1_900_000
        connections = []
        for _ in range(150):
            # Connect just before sending; an earlier connection would be closed as idle.
            connections.append(self.enterContext(open_socket(self.server)))
            with contextlib.suppress(ConnectionError):
                connections[-1].sendall(request)
        self.assertEqual(post_json(self.server, "GetChunk", {"world": {"seed": "1"}})[0], 200)
        self.assertEqual({connection.recv(12)[9:] for connection in connections}, {b"408", b"503"})

    def test_connection_is_kept_alive_between_requests_past_the_request_timeout(self):
        with open_socket(self.server) as kept_alive:
            kept_alive.sendall(b"HEAD /healthz HTTP/1.1\r\n\r\n")
            self.assertEqual(kept_alive.recv(4096)[9:12], b"200")
            # The server closes this one after --stall-seconds.
            self.assertEqual(self.send_raw_request(b""), b"")
            kept_alive.sendall(b"HEAD /healthz HTTP/1.1\r\n\r\nGET /hea")
            self.assertEqual(
                re.findall(rb"HTTP/1.1 (\d+)", read_to_end(kept_alive)), [b"200", b"408"]
            )


if __name__ == "__main__":
    unittest.main()
