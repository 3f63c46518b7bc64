"""Tests Watch over a WebSocket."""

import json
import re
import unittest
from pathlib import Path

from google.protobuf import json_format

from access_harness import create_token, create_world, revoke_tokens
from harness import ADMIN_TOKEN, ServerTestCase, get_chunk
from http_harness import WatchSocket, post_json

WORLD = {"seed": "sockets"}


def create_look(id, x, radius):
    return {"id": id, "views": [{"x": x, "radius": radius}]}


class WebSocketTest(ServerTestCase):
    def test_binary_frames_deliver_each_view(self):
        with WatchSocket(self.server) as call:
            # The second request comes while the world is still being resolved.
            call.send(start={"world": WORLD})
            call.send(look=create_look(1, 0, 8))
            self.assertEqual(len(call.read_until_complete()), 17 * 17)
            call.send(look=create_look(2, -1000, 1))
            chunks = call.read_until_complete()
        self.assertEqual(len(chunks), 9)
        for chunk in chunks:
            self.assertEqual(chunk, get_chunk(self.stub, WORLD, x=chunk.x, y=chunk.y))

    def test_documented_text_frame_gets_json(self):
        with WatchSocket(self.server) as call:
            call.socket.send(re.search(r'^{"start".*', Path("docs/http.md").read_text(), re.M)[0])
            nearest = call.receive()["chunks"][0]
        self.assertEqual(nearest, json_format.MessageToDict(get_chunk(self.stub, {"seed": "42"})))

    def test_large_and_small_text_frames_are_processed_in_order(self):
        known = [{"x": x, "y": 99, "hash": "1"} for x in range(2000)]
        with WatchSocket(self.server) as call:
            for request in [
                {"start": {"world": WORLD}, "look": create_look(1, 0, 0) | {"known": known}},
                {"look": create_look(2, 10, 0) | {"known": known}},
                {"look": create_look(3, 20, 0)},
            ]:
                call.socket.send(json.dumps(request))
            chunks, response = [], {}
            while response.get("completeLook") != 3:
                response = call.receive()
                chunks += response.get("chunks", [])
            self.assertEqual(chunks[-1]["x"], 20)
            call.socket.send(json.dumps({"look": {"known": known}, "lok": 1}))
            self.assertEqual(call.read_final_status()[0], "INVALID_ARGUMENT")

    def test_token_in_the_first_message_authorizes_until_it_is_revoked(self):
        create_world(self.server, "home")
        world = {"name": "home"}
        with WatchSocket(self.server) as call:
            call.send(
                start={"world": world, "token": create_token(self.server, "home").token},
                look=create_look(1, 0, 0),
            )
            call.read_until_complete()
            edit = {
                "world": world,
                "objects": [{"kind": "chest", "area": {"width": 1, "height": 1}}],
            }
            _, edited = post_json(self.server, "Edit", edit, authorization=f"Bearer {ADMIN_TOKEN}")
            self.assertEqual([str(call.receive().patches[0].objects[0].id)], edited["addedObjects"])
            revoke_tokens(self.server, "home", all=True)
            self.assertEqual(call.read_final_status()[0], "UNAUTHENTICATED")

    def test_a_failure_closes_with_its_code_and_cause(self):
        start = json.dumps({"start": {"world": WORLD}})
        for frames, code, cause in [
            (["{"], "INVALID_ARGUMENT", "invalid JSON for WatchRequest"),
            (['{"é' + "é" * 200 + '": 1}'], "INVALID_ARGUMENT", "ééé"),
            (['{"start": {"world": {"seed": 42}}}'], "INVALID_ARGUMENT", "world.seed must be a"),
            (["{}"], "INVALID_ARGUMENT", "needs start"),
            (['{"start": {"world": {"name": "home"}}}'], "UNAUTHENTICATED", "token"),
            ([start, '{"look": {"views": [{"radius": 33}]}}'], "INVALID_ARGUMENT", "radius is 33"),
            ([start, '{"lok": {}}'], "INVALID_ARGUMENT", "lok"),
            ([start, " " * (8 << 20)], "RESOURCE_EXHAUSTED", "limit of"),
        ]:
            with self.subTest(frame=frames[-1][:40]), WatchSocket(self.server) as call:
                for frame in frames:
                    call.socket.send(frame)
                actual, reason = call.read_final_status()
                self.assertEqual(actual, code)
                self.assertIn(cause, reason)


if __name__ == "__main__":
    unittest.main()
