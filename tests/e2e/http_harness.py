"""Plain HTTP and WebSocket clients of the HTTP port."""

import contextlib
import http.client
import json
import socket
import struct

import grpc
import websocket
from terrane.v1 import watch_messages_pb2 as watch

from access_harness import METHODS

CODES = {code.value[0]: code.name for code in grpc.StatusCode}


def get_method_path(name):
    return f"/{METHODS[name].containing_service.full_name}/{name}"


def send_request(server, http_method, path, body=None, source="127.0.0.1", **headers):
    """Returns the response, with its body as `data`. `_` in a header name becomes `-`."""
    connection = http.client.HTTPConnection(server.http, timeout=60, source_address=(source, 0))
    with contextlib.closing(connection):
        header_fields = {name.replace("_", "-"): value for name, value in headers.items() if value}
        connection.request(http_method, path, body, header_fields)
        response = connection.getresponse()
        response.data = response.read()
        return response


def post_json(server, name, request, **headers):
    body = request if isinstance(request, bytes) else json.dumps(request)
    response = send_request(
        server, "POST", get_method_path(name), body, content_type="application/json", **headers
    )
    return response.status, json.loads(response.data)


def encode_envelope(message):
    return struct.pack(">BI", 0, len(message)) + message


def decode_envelopes(body):
    """Returns the messages of a Connect stream, and its end-of-stream JSON."""
    messages = []
    while body[0] == 0:
        end = 5 + int.from_bytes(body[1:5], "big")
        messages.append(body[5:end])
        body = body[end:]
    assert struct.unpack(">BI", body[:5]) == (2, len(body) - 5)
    return messages, json.loads(body[5:])


def connect_from(source, address):
    """Connects to the HOST:PORT `address` from `source`, an address in 127.0.0.0/8."""
    host, port = address.rsplit(":", 1)
    return socket.create_connection((host, int(port)), timeout=60, source_address=(source, 0))


def open_socket(server, source="127.0.0.1"):
    return connect_from(source, server.http)


def read_to_end(connection):
    return b"".join(iter(lambda: connection.recv(65536), b""))


class WebSocketClosedError(Exception):
    """`args` is (gRPC status code name, close reason)."""


class WatchSocket:
    def __init__(self, server, scheme="ws", **options):
        url = f"{scheme}://{server.http}{get_method_path('Watch')}"
        self.socket = websocket.create_connection(url, timeout=60, **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.shutdown()

    def send(self, **fields):
        self.socket.send_binary(watch.WatchRequest(**fields).SerializeToString())

    def receive(self):
        """Returns a WatchResponse, or a dict for a text frame."""
        kind, data = self.socket.recv_data()
        if kind == websocket.ABNF.OPCODE_CLOSE:
            raise WebSocketClosedError(
                CODES[int.from_bytes(data[:2], "big") - 4000], data[2:].decode()
            )
        text = kind == websocket.ABNF.OPCODE_TEXT
        return json.loads(data) if text else watch.WatchResponse.FromString(data)

    def read_until_complete(self):
        chunks = []
        while True:
            response = self.receive()
            chunks += response.chunks
            if response.HasField("complete_look"):
                return chunks

    def read_final_status(self):
        try:
            while True:
                self.receive()
        except WebSocketClosedError as closed:
            return closed.args


def assert_watch_responds(call):
    call.send(look={"id": 1, "views": [{}]})
    call.read_until_complete()


def start_watch(server, source, forwarded_for=None):
    """Returns a WatchSocket from `source` that has received a view."""
    header = {"X-Forwarded-For": forwarded_for} if forwarded_for else {}
    with contextlib.ExitStack() as stack:
        call = stack.enter_context(
            WatchSocket(server, socket=open_socket(server, source), header=header)
        )
        call.send(start={"world": {"seed": "1"}})
        assert_watch_responds(call)
        stack.pop_all()
    return call


def get_call_status(server, token, method, **request):
    """Like access_harness.get_call_status, but over the HTTP port."""
    if method == "Watch":
        with WatchSocket(server) as call:
            call.send(
                **request | {"start": request["start"] | {"token": " " if token == "" else token}}
            )
            try:
                call.receive()
                return "OK", ""
            except WebSocketClosedError as closed:
                return closed.args
    body = METHODS[method].input_type._concrete_class(**request).SerializeToString()
    is_streaming = METHODS[method].server_streaming
    response = send_request(
        server,
        "POST",
        get_method_path(method),
        encode_envelope(body) if is_streaming else body,
        content_type="application/connect+proto" if is_streaming else "application/proto",
        authorization=token is not None and f"Bearer {token}",
    )
    if response.status != 200:
        error = json.loads(response.data)
    else:
        error = is_streaming and decode_envelopes(response.data)[1].get("error")
    return (error["code"].upper(), error["message"]) if error else ("OK", "")
