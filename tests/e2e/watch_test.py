"""Watch, from stock Python stubs."""

import queue
import unittest

import grpc
from terrane.v1 import watch_messages_pb2 as messages

from harness import (
    ServerTestCase,
    TestCase,
    create_chunk_stub,
    get_chunk,
    get_cli_output,
    start_server,
)

WORLD = {"recipe": "caves", "seed": "7"}


def create_look(x, y, radius=2, id=1, **fields):
    return {"id": id, "views": [{"x": x, "y": y, "radius": radius}], **fields}


class Watch:
    """One Watch call, and the chunks that it has received."""

    def __init__(self, test, stub, first_look=None, world=WORLD, **start):
        self.requests = queue.SimpleQueue()
        self.send(start={"world": world, **start}, look=first_look)
        self.call = stub.Watch(iter(self.requests.get, None), timeout=60)
        test.addCleanup(self.call.cancel)
        test.addCleanup(self.requests.put, None)
        self.chunks_by_position, self.responses = {}, []

    def send(self, **request):
        self.requests.put(messages.WatchRequest(**request))

    def read_response(self):
        response = next(self.call)
        self.responses.append(response)
        for position in response.unload:
            del self.chunks_by_position[position.x, position.y]
        self.chunks_by_position |= {(chunk.x, chunk.y): chunk for chunk in response.chunks}
        return response

    def read_until_complete(self, id=1):
        while self.read_response().complete_look != id:
            pass

    def read_final_status(self):
        try:
            while True:
                self.read_response()
        except grpc.RpcError as error:
            return error.code().name, error.details()


class WatchTest(ServerTestCase):
    def test_multiple_views_receive_the_same_chunks_as_get_chunk(self):
        views = [{"x": 0, "y": 0, "radius": 1}, {"x": 1, "y": 0, "radius": 1}, {"x": -900, "y": 5}]
        watch = Watch(self, self.stub, {"id": 1, "views": views})
        watch.read_until_complete()
        self.assertEqual(sum(len(response.chunks) for response in watch.responses), 13)
        for (x, y), chunk in watch.chunks_by_position.items():
            self.assertEqual(chunk, get_chunk(self.stub, WORLD, x=x, y=y))

    def test_a_move_is_one_message(self):
        watch = Watch(self, self.stub, create_look(50, 0))
        watch.read_until_complete()
        for step, unloaded in (1, 0), (2, 5), (3, 5):
            watch.send(look=create_look(50 + step, 0, id=step))
            response = watch.read_response()
            self.assertEqual(
                (len(response.chunks), len(response.unload), response.complete_look),
                (5, unloaded, step),
            )

    def test_view_is_clipped_to_the_world_and_survives_a_half_close(self):
        watch = Watch(
            self,
            self.stub,
            create_look(0, 0),
            {"recipe": "island", "seed": "1"},
            heartbeat_seconds=1,
        )
        watch.requests.put(None)
        watch.read_until_complete()
        self.assertEqual(set(watch.chunks_by_position), {(0, 0), (0, 1), (1, 0), (1, 1)})
        self.assertEqual(
            watch.read_response(), messages.WatchResponse(sequence=len(watch.responses))
        )

    def test_known_chunks_come_without_content(self):
        cached = get_chunk(self.stub, WORLD, x=3, y=3)
        known = [{"x": 3, "y": 3, "hash": cached.hash}, {"x": 4, "y": 3, "hash": cached.hash}]
        watch = Watch(self, self.stub, create_look(3, 3, 1, known=known))
        watch.read_until_complete()
        self.assertEqual(
            [position for position, chunk in watch.chunks_by_position.items() if not chunk.tiles],
            [(3, 3)],
        )

    def test_messages_respect_max_message_bytes_unless_they_have_one_chunk(self):
        for encoding, max_bytes in ("ENCODING_ZSTD", 3000), ("ENCODING_NONE", 1024):
            watch = Watch(
                self, self.stub, create_look(0, 0), encoding=encoding, max_message_bytes=max_bytes
            )
            watch.read_until_complete()
            self.assertEqual(len(watch.chunks_by_position), 25)
            for response in watch.responses:
                self.assertTrue(response.ByteSize() <= max_bytes or len(response.chunks) == 1)

    def test_flow_control_skips_superseded_views(self):
        watch = Watch(self, self.stub, create_look(0, 0, 8), window_bytes=4096, heartbeat_seconds=1)
        while watch.read_response().chunks:
            pass
        self.assertLessEqual(sum(response.ByteSize() for response in watch.responses), 4096)
        watch.send(look=create_look(1000, 0, 8, id=2))
        watch.send(look=create_look(2000, 0, 8, id=3), acknowledged=watch.responses[-1].sequence)
        before = len(watch.responses)
        while (response := watch.read_response()).complete_look != 3:
            watch.send(acknowledged=response.sequence)
        sent = [
            (chunk.x, chunk.y) for response in watch.responses[before:] for chunk in response.chunks
        ]
        self.assertEqual((sent[0], len(sent), len(watch.chunks_by_position)), ((2000, 0), 289, 289))

    def test_invalid_requests_report_their_cause(self):
        too_many_views = {"views": [{"radius": 32}] * 4}
        for request, cause in [
            ({"look": create_look(0, 0, 33)}, "radius is 33; it must be from 0 to 32"),
            ({"look": too_many_views}, "chunks in all views is 16900"),
            ({"acknowledged": 99}, "acknowledged is 99"),
            ({"start": {}}, "only the first request"),
        ]:
            watch = Watch(self, self.stub)
            watch.send(**request)
            code, details = watch.read_final_status()
            self.assertEqual(code, "INVALID_ARGUMENT")
            self.assertIn(cause, details)
        self.assertIn("no seed", Watch(self, self.stub, world={}).read_final_status()[1])
        self.assertIn("window_bytes", Watch(self, self.stub, window_bytes=5).read_final_status()[1])
        with self.assertRaisesRegex(grpc.RpcError, "has no request"):
            next(self.stub.Watch(iter([])))


class DedicatedServerTest(TestCase):
    def test_a_client_that_stops_acknowledging_is_dropped(self):
        stub = create_chunk_stub(self.enterContext(start_server("--stall-seconds=1")))
        watch = Watch(
            self,
            stub,
            create_look(0, 0),
            encoding="ENCODING_NONE",
            window_bytes=1024,
            heartbeat_seconds=1,
        )
        self.assertEqual(watch.read_final_status()[0], "CANCELLED")
        self.assertEqual(len(watch.chunks_by_position), 1)

    def test_a_changed_recipe_ends_its_watchers_and_no_others(self):
        file = self.directory / "mine.toml"
        file.write_text(get_cli_output("recipes", "caves"))
        stub = create_chunk_stub(self.enterContext(start_server("--recipes", self.directory)))
        custom = Watch(self, stub, create_look(0, 0), {"recipe": "mine", "seed": "1"})
        other = Watch(self, stub, create_look(0, 0))
        custom.read_until_complete()
        file.write_text(file.read_text().replace("passes = ", "birth = 6\npasses = "))
        self.assertEqual(custom.read_final_status()[0], "UNAVAILABLE")
        other.send(look=create_look(9, 9, id=2))
        other.read_until_complete(2)


if __name__ == "__main__":
    unittest.main()
