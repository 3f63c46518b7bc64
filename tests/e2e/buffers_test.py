"""Tests the memory that a client holds in request buffers and socket buffers."""

import contextlib
import json
import select
import unittest
from pathlib import Path

from terrane.v1.chunk_messages_pb2 import GetChunksRequest

from daemons import wait_until
from harness import TestCase, start_server
from http2_harness import Http2Connection
from http_abuse_test import build_request_head
from http_harness import WatchSocket, encode_envelope, get_method_path, open_socket, post_json
from idle_clients_test import ENDLESS_REQUEST

BUFFERED_BYTES = 'terrane_limit_used{limit="bytes of requests arriving"}'


def get_server_ports(client):
    """Returns the local and remote port of the server's end of `client`, in hexadecimal."""
    return [f"{address[1]:04X}" for address in (client.getpeername(), client.getsockname())]


def get_send_queue_bytes(ports):
    """Returns None if no socket has that local and remote port."""
    for line in Path("/proc/net/tcp").read_text().splitlines()[1:]:
        _, local, remote, _, queues, *_ = line.split()
        if [local[-4:], remote[-4:]] == ports:
            return int(queues.split(":")[0], 16)
    return None


class SocketBufferTest(TestCase):
    def test_stalled_readers_hold_small_buffers_that_are_freed_when_they_are_dropped(self):
        with start_server("--stall-seconds=2") as server:
            web_socket = self.enterContext(WatchSocket(server))
            start = {"world": ENDLESS_REQUEST["world"], "encoding": "ENCODING_NONE"}
            web_socket.send(start=start, look={"id": 1, "views": [{"radius": 32}]})

            http = self.enterContext(open_socket(server))
            body = encode_envelope(json.dumps(ENDLESS_REQUEST).encode())
            http.sendall(
                f"POST {get_method_path('GetChunks')} HTTP/1.1\r\nContent-Length: {len(body)}\r\n"
                "Content-Type: application/connect+json\r\n\r\n".encode()
                + body
            )

            http2 = self.enterContext(Http2Connection(server))
            http2.start_unthrottled_call(1, "GetChunks", GetChunksRequest(**ENDLESS_REQUEST))

            sockets = list(map(get_server_ports, [web_socket.socket.sock, http, http2.socket]))
            peaks = [0] * len(sockets)

            def have_calls_ended():
                for index, ports in enumerate(sockets):
                    peaks[index] = max(peaks[index], get_send_queue_bytes(ports) or 0)
                metrics = server.get_metrics()
                return all(peaks) and not any(
                    metrics[f'terrane_calls_in_progress{{method="{method}"}}']
                    for method in ("Watch", "GetChunks")
                )

            wait_until(have_calls_ended)
            self.assertLess(max(peaks), 256 << 10, peaks)
            # Well below the 20 seconds after which the kernel would free them.
            wait_until(
                lambda: all(get_send_queue_bytes(ports) is None for ports in sockets),
                timeout_seconds=10,
            )


class RequestBufferTest(TestCase):
    def assert_other_address_evicts(self, server, fill):
        """Calls `fill` until the quota is full, and returns the socket that is then evicted."""
        connections = []
        for count in range(1, 17):
            connections.append(fill())
            wait_until(
                lambda count=count: server.get_metrics()[BUFFERED_BYTES] >= count * 2_090_000
            )
        request = {"world": {"name": "home"}, "requestId": "x" * 1_000_000}
        self.assertEqual(post_json(server, "Edit", request)[1]["code"], "unauthenticated")
        [evicted] = select.select(connections, [], [], 60)[0]
        return evicted

    def test_partial_bodies_are_evicted_for_another_address(self):
        with start_server() as server:

            def send_partial_body():
                connection = self.enterContext(open_socket(server, "127.0.0.2"))
                head = build_request_head("Edit", "Content-Length: 2090001")
                connection.sendall(head + b" " * 2_090_000)
                return connection

            response = self.assert_other_address_evicts(server, send_partial_body).recv(4096)
            self.assertRegex(response, rb"(?s)^HTTP/1.1 503.*Retry-After: 1\r")

    def test_partial_web_socket_messages_are_evicted_for_another_address(self):
        with start_server() as server, contextlib.ExitStack() as stack:
            calls = {}

            def send_partial_message():
                connection = open_socket(server, "127.0.0.2")
                calls[connection] = stack.enter_context(WatchSocket(server, socket=connection))
                connection.sendall(b"\x81\xff" + (2_090_001).to_bytes(8) + bytes(4 + 2_090_000))
                return connection

            evicted = calls[self.assert_other_address_evicts(server, send_partial_message)]
            code, reason = evicted.read_final_status()
            self.assertEqual(code, "UNAVAILABLE")
            self.assertIn("retryDelay", reason)


if __name__ == "__main__":
    unittest.main()
