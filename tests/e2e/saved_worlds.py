"""A server with a data directory, and an admin client, for tests of saved worlds."""

import contextlib
import sqlite3

import grpc
import zstandard
from terrane.v1 import chunk_messages_pb2, edit_messages_pb2, saved_world_messages_pb2
from terrane.v1.chunk_service_pb2_grpc import ChunkServiceStub
from terrane.v1.world_service_pb2_grpc import WorldServiceStub

import postgres
from harness import TERRANE, TestCase, get_database_url, get_store_flag, split_layers
from server_process import ADMIN_TOKEN, ServerProcess

Code = grpc.StatusCode
ADMIN_OPTIONS = {"metadata": [("authorization", f"Bearer {ADMIN_TOKEN}")], "timeout": 60}

# Tiles of the dungeon preset's one layer.
ROCK, WALL, FLOOR, BARREL = 0, 1, 2, 9


def tile_edit(x, y, tile_id, layer="ground", **fields):
    return {"layer": layer, "x": x, "y": y, "tile": tile_id, **fields}


def new_object(x, y, width=1, height=1, kind="chest", **fields):
    return {"kind": kind, "area": {"x": x, "y": y, "width": width, "height": height}, **fields}


def object_edit(target, **fields):
    return {"id": target.id, "at": {"x": target.x, "y": target.y}, **fields}


class AdminClient:
    """Calls target the world "home" unless they name another."""

    def connect(self, address):
        # Use a dedicated connection, with a short reconnection backoff.
        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.max_reconnect_backoff_ms", 200)]
        self.channel = grpc.insecure_channel(address, options)
        self.chunks = ChunkServiceStub(self.channel)
        self.worlds = WorldServiceStub(self.channel)

    def call_world_service(self, call, **fields):
        request = getattr(saved_world_messages_pb2, f"{call}Request")(**fields)
        return getattr(self.worlds, call)(request, **ADMIN_OPTIONS)

    def call_chunk_service(self, call, world="home", **fields):
        ref = {"name": world} if isinstance(world, str) else world
        request = getattr(chunk_messages_pb2, f"{call}Request")(world=ref, **fields)
        return getattr(self.chunks, call)(request, **ADMIN_OPTIONS)

    def create_world(self, name="home", **source):
        source = source or {"recipe": "dungeon", "seed": "1"}
        return self.call_world_service("CreateWorld", name=name, source=source).world

    def list_worlds(self):
        return {world.name: world for world in self.call_world_service("ListWorlds").worlds}

    def start_edit(self, *tiles, world="home", **fields):
        request = edit_messages_pb2.EditRequest(world={"name": world}, tiles=tiles, **fields)
        return self.chunks.Edit.future(request, **ADMIN_OPTIONS)

    def edit(self, *tiles, **fields):
        return self.start_edit(*tiles, **fields).result()

    def describe_world(self, world="home"):
        return self.call_chunk_service("DescribeWorld", world).world

    def get_chunk(self, x, y, world="home", **fields):
        return self.call_chunk_service("GetChunk", world, x=x, y=y, **fields).chunk

    def get_layers(self, x, y, world="home"):
        tile_bytes = zstandard.ZstdDecompressor().decompress(self.get_chunk(x, y, world).tiles)
        return split_layers(self.describe_world(world), tile_bytes)

    def get_tile(self, x, y, layer="ground", world="home"):
        return self.get_layers(x // 64, y // 64, world)[layer][y % 64 * 64 + x % 64]

    def find_object(self, x, y, object_id, world="home"):
        return next((o for o in self.get_chunk(x, y, world).objects if o.id == object_id), None)

    def backup_world(self, name="home"):
        return b"".join(
            fragment.data for fragment in self.call_world_service("BackupWorld", name=name)
        )

    def restore_world(self, name, data_bytes, fragment_size=1 << 20):
        requests = (
            saved_world_messages_pb2.RestoreWorldRequest(
                name=name, data=data_bytes[offset : offset + fragment_size]
            )
            for offset in range(0, len(data_bytes) or 1, fragment_size)
        )
        return self.worlds.RestoreWorld(requests, **ADMIN_OPTIONS).world


class ConnectedServer(ServerProcess, AdminClient):
    def __init__(self, *flags, grpc_port=0, **environment):
        command = [TERRANE, "serve", f"--grpc=127.0.0.1:{grpc_port}", *map(str, flags)]
        super().__init__(command, **environment)
        self.connect(self.address)

    def __exit__(self, *_):
        super().__exit__()
        self.channel.close()


class StorageServer(ConnectedServer):
    def __init__(self, data, *flags, **environment):
        super().__init__(get_store_flag(data), *flags, **environment)


class SavedWorldTestCase(TestCase):
    """Gives each test its own server, with a saved dungeon world named "home"."""

    def setUp(self):
        super().setUp()
        self.data = self.directory / "data"
        self.running = self.enterContext(contextlib.ExitStack())
        self.restart()
        self.server.create_world()

    def restart(self, *flags):
        """Kills the server with SIGKILL, and starts another on the same data directory."""
        self.running.close()
        self.server = self.running.enter_context(StorageServer(self.data, *flags))

    def run_sql(self, statement):
        if url := get_database_url(self.data):
            return [tuple(map(int, row.split("|"))) for row in postgres.run_sql(url, statement)]
        with contextlib.closing(sqlite3.connect(self.data / "worlds.sqlite")) as database, database:
            return database.execute(statement).fetchall()
