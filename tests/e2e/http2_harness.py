"""A minimal gRPC client that writes raw HTTP/2 frames."""

import socket

from http_harness import connect_from, encode_envelope, get_method_path

DATA, HEADERS, RST_STREAM, SETTINGS, GOAWAY, WINDOW_UPDATE = 0, 1, 3, 4, 7, 8
END_STREAM, END_HEADERS = 1, 4
INITIAL_WINDOW_SIZE = 65535


class Http2Connection:
    """An HTTP/2 connection that obeys the server's flow control."""

    def __init__(self, server, source="127.0.0.1"):
        self.socket = connect_from(source, server.address)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.socket.makefile("rb")
        self.windows = {0: INITIAL_WINDOW_SIZE}
        self.socket.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        self.send(SETTINGS, 0, 0)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.input.close()
        self.socket.close()

    def send(self, frame_type, flags, stream, payload=b""):
        header = len(payload).to_bytes(3) + bytes([frame_type, flags]) + stream.to_bytes(4)
        self.socket.sendall(header + payload)

    def receive(self):
        """Returns the next frame's type, flags and stream."""
        header = self.input.read(9)
        if not header or header[3] == GOAWAY:
            raise ConnectionResetError
        payload, stream = self.input.read(int.from_bytes(header[:3])), int.from_bytes(header[5:])
        if header[3] == WINDOW_UPDATE and stream in self.windows:
            self.windows[stream] += int.from_bytes(payload)
        elif header[3] in (HEADERS, RST_STREAM):
            self.windows.pop(stream, None)
        elif header[3] == SETTINGS and not header[4]:
            self.send(SETTINGS, 1, 0)
        return header[3], header[4], stream

    def open_stream(self, stream, method, metadata=None):
        headers = {
            ":method": "POST",
            ":scheme": "http",
            ":authority": "terrane",
            ":path": get_method_path(method),
            "content-type": "application/grpc",
            "te": "trailers",
        } | (metadata or {})
        literals = (
            b"\0%c%s%c%s" % (len(k), k.encode(), len(v), v.encode()) for k, v in headers.items()
        )
        self.send(HEADERS, END_HEADERS, stream, b"".join(literals))
        self.windows[stream] = INITIAL_WINDOW_SIZE

    def start_unthrottled_call(self, stream, method, request, metadata=None):
        """Starts a call whose replies only TCP's flow control limits."""
        self.open_stream(stream, method, metadata)
        for window in (0, stream) if stream == 1 else (stream,):
            self.send(WINDOW_UPDATE, 0, window, (1 << 30).to_bytes(4))
        self.send(DATA, END_STREAM, stream, encode_envelope(request.SerializeToString()))

    def begin_request(self, stream, size):
        """Sends all but the last byte of an edit, unless the server ends the call first."""
        self.open_stream(stream, "Edit")
        remaining = memoryview(b"\0" + size.to_bytes(4) + bytes(size - 1))
        while remaining and stream in self.windows:
            if frame_size := min(self.windows[0], self.windows[stream], 16384, len(remaining)):
                self.send(DATA, 0, stream, remaining[:frame_size])
                remaining = remaining[frame_size:]
                self.windows[0] -= frame_size
                self.windows[stream] -= frame_size
            else:
                self.receive()
