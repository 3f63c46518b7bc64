"""Tests graceful shutdown, from SIGTERM to exit."""

import unittest

import grpc
from terrane.v1 import chunk_messages_pb2 as messages
from terrane.v1 import edit_messages_pb2 as edits
from terrane.v1 import saved_world_messages_pb2 as saved

from access_harness import (
    create_world,
    get_call_status,
    read_final_status,
    start_call,
    yield_then_block,
)
from daemons import wait_until
from harness import (
    ADMIN_TOKEN,
    TestCase,
    create_chunk_stub,
    create_world_stub,
    run_cli,
    start_server,
)
from http_harness import WatchSocket, send_request

WATCH = {"start": {"world": {"seed": "1"}}, "look": {"id": 1, "views": [{}]}}


class DrainTest(TestCase):
    def test_readiness_fails_before_streams_are_told_to_reconnect(self):
        with start_server("--drain-delay-seconds=600") as server, WatchSocket(server) as socket:
            socket.send(**WATCH)
            socket.read_until_complete()
            call = start_call(server, None, "Watch", yield_then_block(self, WATCH))
            next(call)
            self.assertEqual(send_request(server, "GET", "/readyz").status, 200)

            server.process.terminate()
            wait_until(lambda: send_request(server, "GET", "/readyz").status == 503)
            self.assertEqual(run_cli("health", "--server", server.address).returncode, 1)
            self.assertEqual(send_request(server, "GET", "/healthz").status, 200)
            self.assertEqual(
                get_call_status(server, None, "GetChunk", world={"seed": "1"})[0], "OK"
            )
            self.assertEqual(server.get_metrics()["terrane_watchers"], 2)

            server.process.terminate()  # A second SIGTERM ends the drain delay.
            expected_status = ("UNAVAILABLE", "the server is shutting down; call again")
            self.assertEqual(
                (socket.read_final_status(), read_final_status(call)),
                (expected_status, expected_status),
            )
            self.assertEqual(server.process.wait(30), 0)

    def test_every_accepted_edit_is_committed_and_acknowledged(self):
        data = f"--data={self.directory}"
        with start_server(data, "--threads=1", "--drain-seconds=60") as server:
            create_world(server, "home")
            stub = create_chunk_stub(server, ADMIN_TOKEN)
            requests = [
                edits.EditRequest(
                    world={"name": "home"},
                    objects=[
                        {"kind": "chest", "area": {"x": 640 * n, "width": 448, "height": 448}}
                    ],
                )
                for n in range(120)
            ]
            calls = [stub.Edit.future(request, timeout=60) for request in requests]
            calls[0].result()
            server.process.terminate()
            codes = [call.code() for call in calls]
            self.assertEqual(server.process.wait(60), 0)
        self.assertLessEqual(set(codes), {grpc.StatusCode.OK, grpc.StatusCode.UNAVAILABLE})
        with start_server(data) as server:
            (world,) = create_world_stub(server).ListWorlds(saved.ListWorldsRequest()).worlds
        self.assertEqual(world.revision, codes.count(grpc.StatusCode.OK))

    def test_long_calls_are_cancelled_at_the_drain_deadline(self):
        with start_server("--threads=1", "--drain-seconds=0") as server:
            area = {"width": 16384, "height": 16384}
            request = messages.RenderMapRequest(world={"seed": "1"}, area=area, tiles_per_pixel=16)
            stub = create_chunk_stub(server)
            calls = [stub.RenderMap.future(request) for _ in range(30)]
            wait_until(
                lambda: server.get_metrics()['terrane_calls_in_progress{method="RenderMap"}'] == 30
            )
            server.process.terminate()
            self.assertEqual(server.process.wait(30), 0)
            self.assertEqual(calls[-1].code(), grpc.StatusCode.UNAVAILABLE)
            self.assertIn("still in progress", server.read_log())


if __name__ == "__main__":
    unittest.main()
