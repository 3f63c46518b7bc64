"""Shared helpers of the end-to-end tests."""

import contextlib
import hashlib
import json
import os
import struct
import subprocess
import tempfile
import unittest
from functools import cache, partial
from pathlib import Path

import grpc
from google.protobuf import empty_pb2
from google.protobuf.unknown_fields import UnknownFieldSet
from PIL import Image
from terrane.v1 import chunk_messages_pb2 as messages
from terrane.v1 import chunk_service_pb2_grpc, world_service_pb2_grpc

from postgres import ensure_database
from server_process import ADMIN_TOKEN, ServerProcess, get_clean_environment

TERRANE = os.environ["TERRANE_BINARY"]


def run_cli(*arguments, **environment):
    with tempfile.TemporaryDirectory() as data_home:
        return subprocess.run(
            [TERRANE, *map(str, arguments)],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=120,
            env=get_clean_environment() | {"XDG_DATA_HOME": data_home} | environment,
        )


def get_cli_output(*arguments, **environment):
    result = run_cli(*arguments, **environment)
    assert result.returncode == 0, result.stderr
    return result.stdout


def get_cli_json(*arguments):
    return json.loads(get_cli_output(*arguments, "--format=json"))


def load_image(file, mode="RGB"):
    with Image.open(file) as image:
        return image.convert(mode)


def start_server(*flags):
    return ServerProcess([TERRANE, "serve", "--grpc=127.0.0.1:0", *map(str, flags)])


@cache
def get_database_url(directory):
    """Returns the URL of the database that replaces `directory` when run under postgres.py."""
    url = os.environ.get("TEST_POSTGRES")
    return url and ensure_database(url, hashlib.sha1(bytes(directory)).hexdigest())


def get_store_flag(directory):
    url = get_database_url(directory)
    return f"--database={url}" if url else f"--data={directory}"


class _AuthenticatedChannel:
    """A channel that adds a bearer token to every call."""

    def __init__(self, channel, token):
        self._channel, self._metadata = channel, [("authorization", f"Bearer {token}")]

    def __getattr__(self, kind):
        def method(*arguments, **options):
            call = getattr(self._channel, kind)(*arguments, **options)
            with_token = partial(call, metadata=self._metadata)
            if hasattr(call, "future"):
                with_token.future = partial(call.future, metadata=self._metadata)
            return with_token

        return method


def open_channel(server, token=None):
    base_channel = grpc.insecure_channel(server.address)
    return base_channel if token is None else _AuthenticatedChannel(base_channel, token)


def create_chunk_stub(server, token=None):
    """Returns a ChunkService stub; pass ADMIN_TOKEN for full access."""
    return chunk_service_pb2_grpc.ChunkServiceStub(open_channel(server, token))


def create_world_stub(server, token=ADMIN_TOKEN):
    """Returns a WorldService stub, authenticated as the admin by default."""
    return world_service_pb2_grpc.WorldServiceStub(open_channel(server, token))


def get_admin_flags(server):
    """Returns the flags that connect a command to `server` as the admin."""
    return f"--server={server.address}", f"--token={ADMIN_TOKEN}"


def describe_world(stub, **world):
    return stub.DescribeWorld(messages.DescribeWorldRequest(world=world)).world


def get_chunk(stub, world, **fields):
    return stub.GetChunk(messages.GetChunkRequest(world=world, **fields)).chunk


def get_chunks(stub, world, **fields):
    return stub.GetChunks(messages.GetChunksRequest(world=world, **fields))


def parse_fields(message):
    """Returns the values of a serialized message of any type, as lists by field number."""
    fields = {}
    for field in UnknownFieldSet(empty_pb2.Empty.FromString(message)):
        fields.setdefault(field.field_number, []).append(field.data)
    return fields


def split_layers(world, tile_bytes):
    """Returns tile ids by layer name, in the format of `terrane get`."""
    layers, tile_count = {}, world.chunk_width * world.chunk_height
    for layer in world.layers:
        ids = struct.Struct(f"<{tile_count}{'BH'[layer.bytes_per_tile - 1]}")
        layers[layer.name], tile_bytes = list(ids.unpack_from(tile_bytes)), tile_bytes[ids.size :]
    assert not tile_bytes
    return layers


class TestCase(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def assert_exits(self, code, cause, *arguments):
        result = run_cli(*arguments)
        self.assertEqual((result.returncode, result.stdout), (code, ""), result.stderr)
        self.assertIn(cause, result.stderr)

    @contextlib.contextmanager
    def assert_rpc_error(self, code, cause):
        with self.assertRaises(grpc.RpcError) as raised:
            yield
        self.assertEqual(raised.exception.code(), code, raised.exception.details())
        self.assertIn(cause, raised.exception.details())


class ServerTestCase(TestCase):
    """Shares one server among a class's tests."""

    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(start_server())
        cls.stub = create_chunk_stub(cls.server)
        cls.admin = create_chunk_stub(cls.server, ADMIN_TOKEN)
        cls.worlds = create_world_stub(cls.server)
