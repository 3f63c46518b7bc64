"""A TCP proxy on loopback that simulates network failures."""

import contextlib
import selectors
import socket
import threading


class FaultInjectingProxy:
    """`state` is "open" (forward), "reset" (close connections) or "blackhole" (drop data)."""

    def __init__(self, server_port):
        self.state = "open"
        # Maps the bytes that the client sends to the bytes that are forwarded.
        self.transform_request = lambda data: data
        self._server_port = server_port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._listener, selectors.EVENT_READ)
        self._sockets, self._blackholed = [], []
        # HTTP statuses with which to answer the next Edit calls, as a failing proxy would.
        self.edit_statuses, self._answered_sockets = [], set()
        self._running = True
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    @classmethod
    def for_address(cls, address):
        return cls(int(address.rpartition(":")[2]))

    @property
    def address(self):
        return f"127.0.0.1:{self.port}"

    @property
    def has_blackholed_connections(self):
        return bool(self._blackholed)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._running = False
        self._thread.join()
        self._drop(*self._sockets)
        for endpoint in [self._listener, self._selector, *self._blackholed]:
            endpoint.close()

    def _run(self):
        while self._running:
            ready = self._selector.select(0.02)
            if self.state == "reset":
                self._drop(*self._sockets)
            for key, _ in ready:
                if key.fileobj is self._listener:
                    self._accept()
                elif key.fileobj in self._sockets:
                    self._forward(key.fileobj, *key.data)

    def _accept(self):
        client, _ = self._listener.accept()
        if self.state == "blackhole":
            self._blackholed.append(client)
            return
        with contextlib.suppress(OSError):
            if self.state == "open":
                server = socket.create_connection(("127.0.0.1", self._server_port))
                for endpoint, peer in (client, server), (server, client):
                    endpoint.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._selector.register(
                        endpoint, selectors.EVENT_READ, (peer, endpoint is client)
                    )
                    self._sockets.append(endpoint)
                return
        client.close()

    def _forward(self, source, sink, from_client):
        if self.state == "blackhole":
            # The connection stays blackholed, and neither peer sees the other close.
            self._drop(source, sink, close=False)
            return
        with contextlib.suppress(OSError):
            data = source.recv(1 << 16)
            if self.edit_statuses and data.startswith(b"POST /terrane.v1.ChunkService/Edit "):
                status = self.edit_statuses.pop(0)
                source.sendall(
                    b"HTTP/1.1 %d Error\r\ncontent-type: text/html\r\ncontent-length: 5\r\n"
                    b"access-control-allow-origin: *\r\nconnection: close\r\n\r\nerror" % status
                )
                self._answered_sockets.add(source)
                return
            if data and source in self._answered_sockets:
                return
            if data:
                sink.sendall(self.transform_request(data) if from_client else data)
                return
        self._drop(source, sink)

    def _drop(self, *endpoints, close=True):
        for endpoint in endpoints:
            self._selector.unregister(endpoint)
            self._sockets.remove(endpoint)
            if close:
                endpoint.close()
            else:
                self._blackholed.append(endpoint)
