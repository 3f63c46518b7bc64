"""Replicas on one PostgreSQL, and players that watch a world through them."""

import threading
import time

import grpc
from terrane.v1 import chunk_pb2, watch_messages_pb2

from daemons import wait_until
from fault_injecting_proxy import FaultInjectingProxy
from saved_worlds import ADMIN_OPTIONS, Code, ConnectedServer

# A call that a proxy drops ends as CANCELLED or UNKNOWN.
TRANSIENT_CODES = {Code.UNAVAILABLE, Code.CANCELLED, Code.UNKNOWN}


class Replica(ConnectedServer):
    def __init__(self, url, *flags, **options):
        super().__init__("--threads=1", *flags, TERRANE_DATABASE=url, TERRANE_DATA="", **options)


def route_through_proxy(fault_proxy: FaultInjectingProxy, url):
    """Returns `url` rewritten to connect through `fault_proxy`."""
    start, _, end = url.rpartition(":")
    return f"{start}:{fault_proxy.port}/{end.partition('/')[2]}?sslmode=disable"


def retry_until_success(call, *arguments, **fields):
    """Retries `call` on transient errors, for up to 60 seconds."""
    deadline = time.monotonic() + 60
    while True:
        try:
            return call(*arguments, **fields)
        except grpc.RpcError as error:
            if error.code() not in TRANSIENT_CODES or time.monotonic() > deadline:
                raise
            time.sleep(0.05)


class Player(threading.Thread):
    """Watches the 3x3 chunks around the origin of "home", and reconnects when dropped."""

    def __init__(self, client, *metadata, **start):
        super().__init__(daemon=True)
        self._stub, self._start = client.chunks, start
        self._metadata = [*ADMIN_OPTIONS["metadata"], *metadata]
        self._call, self._stopping = None, False
        self.chunks_by_position = {}  # (hash, revision, tiles) by position.
        self.end_codes = []

    def __enter__(self):
        self.start()
        wait_until(lambda: len(self.chunks_by_position) == 9, "a player's first view")
        return self

    def __exit__(self, *_):
        self._stopping = True
        while self.is_alive():
            self._call.cancel()
            self.join(0.1)

    def run(self):
        while not self._stopping:
            known = [
                {"x": x, "y": y, "hash": entry[0]}
                for (x, y), entry in self.chunks_by_position.items()
            ]
            request = watch_messages_pb2.WatchRequest(
                start={"world": {"name": "home"}, "encoding": "ENCODING_NONE", **self._start},
                look={"id": 1, "views": [{"radius": 1}], "known": known},
            )
            self._call = self._stub.Watch(iter([request]), metadata=self._metadata)
            try:
                for response in self._call:
                    self._apply(response)
            except grpc.RpcError as error:
                self.end_codes.append(error.code())
            time.sleep(0.05)

    def _apply(self, response):
        for patch in response.patches:
            tiles = bytearray(self.chunks_by_position[patch.x, patch.y][2])
            for change in patch.tiles:
                tiles[change.y % 64 * 64 + change.x % 64] = change.tile
            self.chunks_by_position[patch.x, patch.y] = patch.hash, patch.revision, bytes(tiles)
        for chunk in response.chunks:
            tiles = chunk.tiles or self.chunks_by_position[chunk.x, chunk.y][2]
            self.chunks_by_position[chunk.x, chunk.y] = chunk.hash, chunk.revision, tiles


def fetch_view(client):
    """Returns the expected value of Player.chunks_by_position."""
    positions = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]
    chunks = [
        retry_until_success(client.get_chunk, *position, encoding=chunk_pb2.ENCODING_NONE)
        for position in positions
    ]
    return {(chunk.x, chunk.y): (chunk.hash, chunk.revision, chunk.tiles) for chunk in chunks}
