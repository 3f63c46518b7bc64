"""Tests RPCs and pages on the HTTP port."""

import base64
import json
import re
import subprocess
import unittest
from pathlib import Path
from urllib.parse import urlencode

from google.protobuf import json_format
from terrane.v1 import chunk_messages_pb2 as messages
from terrane.v1 import saved_world_messages_pb2 as saved

from access_harness import backup_world, create_world
from harness import ADMIN_TOKEN, ServerTestCase, describe_world, get_chunk, get_chunks
from http_harness import (
    decode_envelopes,
    encode_envelope,
    get_method_path,
    open_socket,
    post_json,
    read_to_end,
    send_request,
)

WORLD = {"seed": "世界 9007199254740993"}
ADMIN = f"Bearer {ADMIN_TOKEN}"
GET_CHUNK = get_method_path("GetChunk")


class CallTest(ServerTestCase):
    def test_json_and_binary_return_the_same_chunk_as_grpc(self):
        expected = get_chunk(self.stub, WORLD, x=-3, y=7)
        status, body = post_json(self.server, "GetChunk", {"world": WORLD, "x": -3, "y": 7})
        self.assertEqual((status, body["chunk"]), (200, json_format.MessageToDict(expected)))
        request = messages.GetChunkRequest(world=WORLD, x=-3, y=7).SerializeToString()
        response = send_request(
            self.server, "POST", GET_CHUNK, request, content_type="application/proto"
        )
        self.assertEqual(response.getheader("content-type"), "application/proto")
        self.assertEqual(messages.GetChunkResponse.FromString(response.data).chunk, expected)

    def test_documented_curl_commands_work(self):
        commands = re.findall(
            r"^```sh\n(curl .*?)^```", Path("docs/http.md").read_text(), re.M | re.S
        )
        responses = [
            json.loads(
                subprocess.check_output(
                    command.replace("127.0.0.1:8080", self.server.http),
                    shell=True,
                    stderr=subprocess.DEVNULL,
                )
            )
            for command in commands
        ]
        self.assertEqual(responses[0]["chunk"]["x"], -1)
        self.assertEqual(responses[1]["world"]["seed"], "42")

    def test_json_with_bom_and_crlf_is_accepted(self):
        body_with_bom = b'\xef\xbb\xbf{\r\n "world": {"seed": "1"},\r\n "known_hash": "0"\r\n}\r\n'
        response = send_request(
            self.server,
            "POST",
            GET_CHUNK,
            body_with_bom,
            content_type="Application/JSON; charset=utf-8",
        )
        clean = post_json(self.server, "GetChunk", {"world": {"seed": "1"}})[1]
        self.assertEqual(json.loads(response.data), clean)

    def test_errors_use_the_connect_status_and_body(self):
        for name, request, status, code, cause in [
            ("GetChunk", {}, 400, "invalid_argument", "no seed"),
            ("GetChunk", {"world": {"seed": "1", "recipe": "<b>"}}, 404, "not_found", "<b>"),
            (
                "GetChunk",
                {"world": {"seed": "1", "recipe": "island"}, "x": 9},
                400,
                "out_of_range",
                "9",
            ),
            ("GetChunk", {"wrold": {}}, 400, "invalid_argument", "wrold"),
            ("GetChunk", {"world": {"seed": 2**53 + 1}}, 400, "invalid_argument", "seed"),
            ("ListWorlds", {}, 401, "unauthenticated", "admin token"),
            ("Watch", {}, 501, "unimplemented", "WebSocket"),
            ("RestoreWorld", {}, 501, "unimplemented", "gRPC"),
        ]:
            with self.subTest(request=request):
                actual, error = post_json(self.server, name, request)
                self.assertEqual((actual, error["code"]), (status, code))
                self.assertIn(cause, error["message"])

    def test_invalid_path_method_or_content_type_is_reported(self):
        json_type = {"content_type": "application/json"}
        for http_method, path, headers, status, cause in [
            ("POST", "/terrane.v1.ChunkService/Nope", json_type, 404, "Nope"),
            ("GET", "/../../etc/passwd", {}, 404, "no call or page"),
            ("GET", get_method_path("Edit"), {}, 405, "POST"),
            ("POST", "/healthz", {}, 405, "GET"),
            ("POST", GET_CHUNK, {"content_type": "text/plain"}, 415, "application/json"),
            ("POST", get_method_path("GetChunks"), json_type, 415, "application/connect+json"),
            ("POST", GET_CHUNK, json_type | {"content_encoding": "gzip"}, 501, "identity"),
            ("POST", GET_CHUNK, json_type | {"connect_timeout_ms": "soon"}, 400, "timeout"),
            ("GET", GET_CHUNK, {}, 400, "encoding"),
            ("GET", GET_CHUNK + "?encoding=xml&message=", {}, 415, "encoding=json"),
            ("GET", GET_CHUNK + "?encoding=json&message=%7", {}, 400, "hex digits"),
        ]:
            with self.subTest(http_method=http_method, path=path, headers=headers):
                response = send_request(self.server, http_method, path, **headers)
                self.assertEqual(response.status, status)
                self.assertIn(cause, json.loads(response.data)["message"])

    def test_a_call_ends_at_its_timeout(self):
        area = {"width": 16384, "height": 16384}
        request = {"world": WORLD, "area": area, "tilesPerPixel": 16}
        status, error = post_json(self.server, "RenderMap", request, connect_timeout_ms="20")
        self.assertEqual((status, error["code"]), (504, "deadline_exceeded"))

    def test_streams_return_the_same_data_as_grpc(self):
        def call_stream(name, request):
            body = encode_envelope(request.SerializeToString())
            return decode_envelopes(
                send_request(
                    self.server,
                    "POST",
                    get_method_path(name),
                    body,
                    content_type="application/connect+proto",
                    authorization=ADMIN,
                ).data
            )

        area = {"x": -20, "width": 40, "height": 30}
        batches, end = call_stream("GetChunks", messages.GetChunksRequest(world=WORLD, **area))
        chunks = [
            c for batch in batches for c in messages.GetChunksResponse.FromString(batch).chunks
        ]
        self.assertEqual(
            chunks, [c for b in get_chunks(self.stub, WORLD, **area) for c in b.chunks]
        )
        self.assertEqual(end, {})
        create_world(self.server, "copied")
        fragments, _ = call_stream("BackupWorld", saved.BackupWorldRequest(name="copied"))
        file = b"".join(
            saved.BackupWorldResponse.FromString(fragment).data for fragment in fragments
        )
        self.assertEqual(file, backup_world(self.server, "copied"))
        _, end = call_stream("GetChunks", messages.GetChunksRequest(world=WORLD))
        self.assertEqual(end["error"]["code"], "invalid_argument")

    def test_rejected_stream_has_status_200_and_its_error_in_the_body(self):
        for name, message, headers, code in [
            ("GetChunks", b" " * 100_000, {}, "resource_exhausted"),
            ("GetChunks", b"{}", {"connect_timeout_ms": "soon"}, "invalid_argument"),
            ("RestoreWorld", b"{}", {}, "unimplemented"),
        ]:
            with self.subTest(code):
                kind = "application/connect+json"
                response = send_request(
                    self.server,
                    "POST",
                    get_method_path(name),
                    encode_envelope(message),
                    content_type=kind,
                    **headers,
                )
                self.assertEqual((response.status, response.getheader("content-type")), (200, kind))
                self.assertEqual(decode_envelopes(response.data)[1]["error"]["code"], code)

    def test_requests_may_be_pipelined_chunked_or_wait_for_100_continue(self):
        head = (
            f"POST {GET_CHUNK} HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\n".encode()
        )
        body = b'{"world": {"seed": "cold"}, "x": %d}'
        sized = head + b"Content-Length: %d\r\n" % len(body % 1)
        with open_socket(self.server) as connection:
            connection.sendall(sized + b"Expect: 100-continue\r\n\r\n")
            self.assertEqual(connection.recv(100), b"HTTP/1.1 100 Continue\r\n\r\n")
            chunked = b"".join(b"1\r\n%c\r\n" % byte for byte in body % 2) + b"0\r\n\r\n"
            connection.sendall(
                body % 1
                + head
                + b"Transfer-Encoding: chunked\r\n\r\n"
                + chunked
                + b"HEAD /healthz HTTP/1.1\r\nHost: x\r\n\r\n"
                + sized
                + b"Connection: close\r\n\r\n"
                + body % 3
            )
            responses = read_to_end(connection)
        self.assertEqual(re.findall(rb'"chunk":{"x":(\d)', responses), [b"1", b"2", b"3"])
        self.assertEqual(responses.count(b"HTTP/1.1 200 OK"), 4)
        self.assertNotIn(b"ok\n", responses)

    def test_unquoted_string_value_is_reported_by_its_field(self):
        for name, request, path in [
            ("GetChunk", {"world": {"seed": 42}}, "world.seed"),
            (
                "GetChunk",
                {"x": 1, "world": {"seed": "1", "settings": {"a": "1", "sea_level": 0.5}}},
                "world.settings.sea_level",
            ),
            ("Edit", {"objects": [{"kind": "a"}, {"kind": True}]}, "objects[1].kind"),
            ("Edit", {"requestId": 7}, "requestId"),
        ]:
            with self.subTest(path):
                status, error = post_json(self.server, name, request)
                self.assertEqual(status, 400)
                self.assertIn(f": {path} must be a string: quote its value", error["message"])


class CachingTest(ServerTestCase):
    def send_get(self, world, **headers):
        query = urlencode({"encoding": "json", "message": json.dumps({"world": world})})
        return send_request(self.server, "GET", f"{GET_CHUNK}?{query}", **headers)

    def test_binary_get_request_uses_base64(self):
        request = messages.GetChunkRequest(world=WORLD, y=-1).SerializeToString()
        message = base64.urlsafe_b64encode(request).rstrip(b"=").decode()
        response = send_request(
            self.server, "GET", f"{GET_CHUNK}?encoding=proto&base64=1&message={message}"
        )
        chunk = messages.GetChunkResponse.FromString(response.data).chunk
        self.assertEqual(chunk, get_chunk(self.stub, WORLD, y=-1))

    def test_only_a_pinned_unsaved_world_is_cacheable_as_immutable(self):
        pinned = WORLD | {"fingerprint": describe_world(self.stub, **WORLD).fingerprint}
        create_world(self.server, "saved")
        saved_ref = {
            "name": "saved",
            "fingerprint": describe_world(self.admin, name="saved").fingerprint,
        }
        for world, token, expected in [
            (pinned, None, "public, max-age=31536000, immutable"),
            (WORLD, None, "no-cache"),
            (pinned, ADMIN, "private, no-cache"),
            (saved_ref, ADMIN, "private, no-cache"),
            (saved_ref, None, "no-store"),
            (WORLD | {"fingerprint": "0"}, None, "no-store"),
        ]:
            with self.subTest(world=world, token=token):
                response = self.send_get(world, authorization=token)
                self.assertEqual(response.getheader("cache-control"), expected)

    def test_etag_is_valid_until_the_chunk_is_edited(self):
        create_world(self.server, "tagged")
        world = {"name": "tagged"}
        tag = self.send_get(world, authorization=ADMIN).getheader("etag")
        revalidated = self.send_get(world, authorization=ADMIN, if_none_match=f'"0", W/{tag}')
        self.assertEqual((revalidated.status, revalidated.data), (304, b""))
        self.assertEqual(self.send_get(world, if_none_match=tag).status, 401)
        edit = {"world": world, "objects": [{"kind": "chest", "area": {"width": 1, "height": 1}}]}
        self.assertEqual(post_json(self.server, "Edit", edit, authorization=ADMIN)[0], 200)
        self.assertEqual(self.send_get(world, authorization=ADMIN, if_none_match=tag).status, 200)


if __name__ == "__main__":
    unittest.main()
