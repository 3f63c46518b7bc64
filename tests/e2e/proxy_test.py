"""Tests how deploy/haproxy.cfg routes to healthy replicas."""

import contextlib
import json
import tempfile
import time
import unittest
from pathlib import Path

import grpc
from terrane.v1.chunk_messages_pb2 import DescribeWorldRequest
from terrane.v1.watch_messages_pb2 import WatchRequest

from access_harness import yield_then_block
from daemons import find_free_port
from haproxy import Proxy
from harness import (
    TERRANE,
    ServerProcess,
    TestCase,
    create_chunk_stub,
    describe_world,
    get_cli_json,
    get_cli_output,
    start_server,
)
from http_harness import (
    WatchSocket,
    WebSocketClosedError,
    assert_watch_responds,
    get_method_path,
    send_request,
    start_watch,
)

CUSTOM_WORLD = {"recipe": "mine", "seed": "1"}
IDLE_TIMEOUT_SECONDS = 4


class ProxyTest(TestCase):
    @classmethod
    def setUpClass(cls):
        """Each replica serves a different recipe under one name, so fingerprints identify it."""
        ports = [(find_free_port(), find_free_port()) for _ in range(3)]
        cls.fingerprints = []
        for number, (grpc_port, http_port) in enumerate(ports):
            directory = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
            recipe = get_cli_output("recipes", "dungeon").replace(
                "loops = 0.18", f"loops = 0.{number + 1}"
            )
            (directory / "mine.toml").write_text(recipe)
            addresses = {
                "TERRANE_GRPC": f"127.0.0.1:{grpc_port}",
                "TERRANE_HTTP": f"127.0.0.1:{http_port}",
            }
            replica = cls.enterClassContext(
                ServerProcess([TERRANE, "serve", f"--recipes={directory}"], **addresses)
            )
            cls.fingerprints.append(
                describe_world(create_chunk_stub(replica), recipe="mine", seed="1").fingerprint
            )
        cls.proxy = cls.enterClassContext(Proxy(ports, PROXY_QUIET=f"{IDLE_TIMEOUT_SECONDS}s"))
        cls.stub = create_chunk_stub(cls.proxy)

    def get_replica_by_grpc(self, *metadata):
        request = DescribeWorldRequest(world=CUSTOM_WORLD)
        return self.fingerprints.index(
            self.stub.DescribeWorld(request, metadata=metadata).world.fingerprint
        )

    def get_replica_by_http(self, query="", **headers):
        body = json.dumps({"world": CUSTOM_WORLD})
        path = get_method_path("DescribeWorld") + query
        response = send_request(
            self.proxy, "POST", path, body, content_type="application/json", **headers
        )
        return self.fingerprints.index(json.loads(response.data)["world"]["fingerprint"])

    def test_grpc_client_gets_unavailable_without_replicas(self):
        with Proxy([(find_free_port(), find_free_port()) for _ in range(3)]) as proxy:
            with self.assertRaises(grpc.RpcError) as raised:
                describe_world(create_chunk_stub(proxy), seed="1")
        self.assertEqual(raised.exception.code(), grpc.StatusCode.UNAVAILABLE)
        self.assertEqual(raised.exception.details(), "the proxy cannot reach a replica")

    def test_world_routes_to_one_replica_on_both_ports_and_worlds_are_balanced(self):
        assigned_replicas = []
        for key in map(str, range(60)):
            # A call may spill over to another replica while the proxy still counts the previous
            # one.
            for _ in range(4):
                replicas = {self.get_replica_by_grpc(("terrane-world", key)) for _ in range(2)}
                replicas |= {
                    self.get_replica_by_http(terrane_world=key),
                    self.get_replica_by_http(f"?world={key}"),
                }
                if len(replicas) == 1:
                    break
                time.sleep(0.1)
            self.assertEqual(len(replicas), 1, key)
            assigned_replicas.extend(replicas)
        self.assertGreater(min(map(assigned_replicas.count, range(3))), 9)

    def test_cli_sends_the_routing_key(self):
        for seed, key in ("42", "42"), ("a b/é", "a%20b%2F%C3%A9"):
            flags = ["info", f"--server={self.proxy.address}", "--recipe=mine", f"--seed={seed}"]
            replicas = {
                self.fingerprints.index(get_cli_json(*flags)["fingerprint"]) for _ in range(3)
            }
            self.assertEqual(replicas, {self.get_replica_by_http(f"?world={key}")})

    def test_calls_without_a_routing_key_are_round_robin(self):
        self.assertEqual({self.get_replica_by_grpc() for _ in range(30)}, {0, 1, 2})

    def test_overloaded_world_spills_over_to_other_replicas(self):
        routing_header = ("terrane-world", "crowded")
        preferred_replica = self.get_replica_by_grpc(routing_header)
        watch = WatchRequest(
            start={"world": CUSTOM_WORLD | {"fingerprint": self.fingerprints[preferred_replica]}},
            look={"id": 1},
        )
        preferred_count = 0
        for _ in range(12):
            call = self.stub.Watch(iter([watch]), metadata=[routing_header])
            self.addCleanup(call.cancel)
            with contextlib.suppress(grpc.RpcError):
                next(call)
                preferred_count += 1
        self.assertIn(preferred_count, range(1, 12))

    def test_heartbeats_keep_idle_streams_open_past_the_proxy_timeout(self):
        start = {"world": {"seed": "1"}, "heartbeat_seconds": 1}
        call = self.stub.Watch(yield_then_block(self, WatchRequest(start=start)))
        self.addCleanup(call.cancel)
        with WatchSocket(self.proxy) as socket:
            socket.send(start=start)
            for sequence in range(1, IDLE_TIMEOUT_SECONDS + 2):
                self.assertEqual(
                    (next(call).sequence, socket.receive().sequence), (sequence, sequence)
                )

    def test_replica_charges_connections_to_the_forwarded_client(self):
        flags = "--max-connections=8", "--trusted-proxies=127.0.0.1"
        with start_server(*flags) as replica:
            ports = tuple(int(address.split(":")[1]) for address in (replica.address, replica.http))
            with Proxy([ports] * 3) as proxy:
                player = self.enterContext(start_watch(proxy, "127.0.0.2"))
                # A header that the client sends itself must not spread its connections.
                with self.assertRaisesRegex(WebSocketClosedError, "limit of 8 connections"):
                    for index in range(20):
                        self.enterContext(start_watch(proxy, "127.0.0.3", f"203.0.113.{index}"))
                self.enterContext(start_watch(proxy, "127.0.0.4"))
                assert_watch_responds(player)

    def test_metrics_are_not_exposed(self):
        self.assertEqual(send_request(self.proxy, "GET", "/readyz").status, 200)
        for path in "/metrics", "/metrics?x", "/%6detrics":
            response = send_request(self.proxy, "GET", path)
            self.assertEqual(
                (response.status, response.headers["content-type"]), (404, "text/html")
            )


if __name__ == "__main__":
    unittest.main()
