"""Prints the chunk at a world's spawn, and again after each edit. See docs/python.md."""

import argparse
import random
import struct
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import grpc
import zstandard
from terrane.v1.chunk_messages_pb2 import DescribeWorldRequest
from terrane.v1.chunk_pb2 import Chunk
from terrane.v1.chunk_service_pb2_grpc import ChunkServiceStub
from terrane.v1.edit_messages_pb2 import EditRequest, TileEdit
from terrane.v1.watch_messages_pb2 import Look, View, WatchRequest, WatchStart
from terrane.v1.world_pb2 import World, WorldRef

# A call dropped by the server or a proxy ends with one of the last three codes.
RETRYABLE_CODES = ("UNAVAILABLE", "CANCELLED", "UNKNOWN", "DEADLINE_EXCEEDED")

# By default, gRPC never detects a half-open connection, and its reconnection backoff grows to two
# minutes.
CHANNEL_OPTIONS = [
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.max_reconnect_backoff_ms", 2_000),
]


@dataclass
class DecodedChunk:
    layers: list[list[int]]  # Row-major tile ids.
    object_ids: set[int]


class Terrane:
    def __init__(self, server: str, ref: WorldRef, token: str = "") -> None:
        self.stub = ChunkServiceStub(grpc.insecure_channel(server, CHANNEL_OPTIONS))
        # A proxy hashes this key to route all calls for a world to one replica.
        key = quote((ref.name + ref.code + ref.seed).encode()[:64], safe="").replace("~", "%7E")
        self.metadata: tuple[tuple[str, str], ...] = (("terrane-world", key),)
        if token:
            self.metadata += (("authorization", f"Bearer {token}"),)
        request = DescribeWorldRequest(world=ref)
        self.world: World = retry_call(
            lambda: self.stub.DescribeWorld(request, metadata=self.metadata), only_overload=True
        ).world
        # Pin the fingerprint: a changed recipe is then an error, not tiles that mismatch `world`.
        self.ref = WorldRef(fingerprint=self.world.fingerprint)
        self.ref.MergeFrom(ref)

    def unpack(self, chunk: Chunk) -> DecodedChunk:
        tile_bytes = zstandard.ZstdDecompressor().decompress(chunk.tiles)
        tile_count = self.world.chunk_width * self.world.chunk_height
        layers = []
        for layer in self.world.layers:
            ids = struct.Struct(f"<{tile_count}{'B' if layer.bytes_per_tile == 1 else 'H'}")
            layers.append(list(ids.unpack_from(tile_bytes)))
            tile_bytes = tile_bytes[ids.size :]
        return DecodedChunk(layers, {item.id for item in chunk.objects})

    def edit(self, *tiles: TileEdit) -> int:
        """Returns the world's new revision. The request id makes retries idempotent."""
        request = EditRequest(world=self.ref, tiles=tiles, request_id=uuid.uuid4().hex)
        response = retry_call(lambda: self.stub.Edit(request, metadata=self.metadata, timeout=30))
        return int(response.revision)

    def watch(self, x: int, y: int) -> Iterator[DecodedChunk]:
        """Yields chunk `x`,`y` initially and after each change, reconnecting as needed."""
        width, height = self.world.chunk_width, self.world.chunk_height
        first_request = WatchRequest(
            start=WatchStart(world=self.ref), look=Look(views=[View(x=x, y=y)])
        )
        decoded, failure_count = DecodedChunk([], set()), 0
        while True:
            retry_delay = None
            try:
                for response in self.stub.Watch(iter([first_request]), metadata=self.metadata):
                    failure_count = 0
                    for patch in response.patches:
                        for tile in patch.tiles:
                            cell = tile.y % height * width + tile.x % width
                            decoded.layers[tile.layer][cell] = tile.tile
                        decoded.object_ids |= {item.id for item in patch.objects}
                        decoded.object_ids -= set(patch.removed_objects)
                    for chunk in response.chunks:
                        decoded = self.unpack(chunk)
                    if response.chunks or response.patches:
                        yield decoded
            except grpc.RpcError as error:
                if error.code().name not in RETRYABLE_CODES:
                    raise
                retry_delay = get_retry_delay(error)
            sleep_with_backoff(failure_count, retry_delay)
            failure_count += 1

    def format_chunk(self, chunk: DecodedChunk) -> str:
        cells = [" "] * len(chunk.layers[0])
        for layer, ids in zip(self.world.layers, chunk.layers):
            glyphs = {tile.id: tile.glyph for tile in layer.tiles}
            cells = [glyphs[tile] or lower_glyph for tile, lower_glyph in zip(ids, cells)]
        width = self.world.chunk_width
        return "\n".join(
            "".join(cells[offset : offset + width]) for offset in range(0, len(cells), width)
        )


def get_retry_delay(error: grpc.RpcError) -> float | None:
    """Returns the delay in seconds that an overloaded server has stated."""
    delay_ms = dict(error.trailing_metadata() or ()).get("grpc-retry-pushback-ms")
    return None if delay_ms is None else int(delay_ms) / 1000


def sleep_with_backoff(failure_count: int, retry_delay: float | None) -> None:
    """Exponential backoff. The jitter prevents clients from all reconnecting at once."""
    time.sleep((retry_delay or 0) + 0.05 * 2 ** min(failure_count, 7) * random.uniform(0.5, 1))


def retry_call(call: Callable[[], Any], only_overload: bool = False) -> Any:
    failure_count = 0
    while True:
        try:
            return call()
        except grpc.RpcError as error:
            retry_delay = get_retry_delay(error)
            is_transient = error.code().name in RETRYABLE_CODES and not only_overload
            if (retry_delay is None and not is_transient) or failure_count == 9:
                raise
        sleep_with_backoff(failure_count, retry_delay)
        failure_count += 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server", default="127.0.0.1:50051")
    parser.add_argument("--recipe", default="")
    parser.add_argument("--token", default="")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--seed", default="")
    source.add_argument("--world", default="", help="a saved world, to watch until Ctrl-C")
    flags = parser.parse_args()

    ref = WorldRef(recipe=flags.recipe, seed=flags.seed, name=flags.world)
    try:
        client = Terrane(flags.server, ref, flags.token)
        world = client.world
        x, y = world.spawn.x // world.chunk_width, world.spawn.y // world.chunk_height
        for chunk in client.watch(x, y):
            print(client.format_chunk(chunk), end="\n\n", flush=True)
            if not flags.world:
                break
    except grpc.RpcError as error:
        sys.exit(f"{error.code().name}: {error.details()}")
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
