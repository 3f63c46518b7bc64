"""Tests the API with stock Python stubs and stock zstd."""

import unittest

import grpc
import zstandard
from grpc import StatusCode

from harness import (
    ServerTestCase,
    describe_world,
    get_chunk,
    get_chunks,
    get_cli_json,
    messages,
    split_layers,
)

WORLD = {"seed": "42"}
ISLAND = {"recipe": "island", "seed": "42"}
LAST_CHUNK = 2**25 - 1


class ChunksTest(ServerTestCase):
    def test_tiles_equal_those_that_terrane_get_prints(self):
        for ref, x, y in [(WORLD, -1, 3), (WORLD, LAST_CHUNK, -LAST_CHUNK - 1), (ISLAND, 1, 0)]:
            chunk = get_chunk(self.stub, ref, x=x, y=y)
            tile_bytes = zstandard.ZstdDecompressor().decompress(chunk.tiles)
            self.assertEqual(len(tile_bytes), chunk.size)
            flags = [f"--{key}={value}" for key, value in ref.items()]
            stdout = get_cli_json("get", *flags, f"--area={x * 64},{y * 64},64,64")
            self.assertEqual(
                split_layers(describe_world(self.stub, **ref), tile_bytes), stdout["layers"]
            )
            self.assertEqual(
                [(str(o.id), o.kind) for o in chunk.objects],
                [(o["id"], o["kind"]) for o in stdout["objects"]],
            )

    def test_stream_returns_the_same_chunks_as_get_chunk_in_row_major_order(self):
        batches = list(get_chunks(self.stub, WORLD, x=-6, y=-6, width=13, height=13))
        self.assertLess(len(batches), 20)
        self.assertEqual(
            [chunk for batch in batches for chunk in batch.chunks],
            [get_chunk(self.stub, WORLD, x=x, y=y) for y in range(-6, 7) for x in range(-6, 7)],
        )

    def test_chunks_generated_together_equal_those_generated_alone(self):
        world = {"recipe": "dungeon", "seed": "together"}
        for x in [2, 7, 8]:  # Cached chunks split the row's batch.
            get_chunk(self.stub, world, x=x, y=1)
        batches = get_chunks(self.stub, world, width=15, height=3)
        # Another encoding has its own entries in the cache, and the same hashes.
        self.assertEqual(
            [(chunk.x, chunk.y, chunk.hash) for batch in batches for chunk in batch.chunks],
            [
                (x, y, get_chunk(self.stub, world, x=x, y=y, encoding="ENCODING_NONE").hash)
                for y in range(3)
                for x in range(15)
            ],
        )

    def test_uncompressed_encoding_has_the_same_tiles_and_hash(self):
        compressed = get_chunk(self.stub, WORLD)
        uncompressed = get_chunk(self.stub, WORLD, encoding="ENCODING_NONE")
        self.assertEqual(
            uncompressed.tiles, zstandard.ZstdDecompressor().decompress(compressed.tiles)
        )
        self.assertEqual(uncompressed.hash, compressed.hash)

    def test_known_hash_omits_the_tiles(self):
        chunk = get_chunk(self.stub, WORLD, x=5)
        unchanged = get_chunk(self.stub, WORLD, x=5, known_hash=chunk.hash)
        self.assertEqual((unchanged.tiles, unchanged.hash, unchanged.x), (b"", chunk.hash, 5))
        self.assertEqual(get_chunk(self.stub, WORLD, x=5, known_hash=chunk.hash ^ 1), chunk)

    def test_concurrent_requests_for_one_chunk_get_identical_tiles(self):
        request = messages.GetChunkRequest(world={"seed": "stampede"}, x=9)
        calls = [self.stub.GetChunk.future(request) for _ in range(100)]
        self.assertEqual(len({call.result().chunk.tiles for call in calls}), 1)

    def test_every_bit_of_a_seed_affects_the_world(self):
        seeds = [1, -1, 2**32 + 1, 2**53, 2**53 + 1, "one"]
        worlds = {
            tuple(
                c.hash
                for b in get_chunks(self.stub, {"seed": str(seed)}, width=8, height=8)
                for c in b.chunks
            )
            for seed in seeds
        }
        self.assertEqual(len(worlds), len(seeds))

    def test_seed_code_is_case_insensitive(self):
        ref = ISLAND | {"settings": {"sea_level": "0.4"}}
        world = describe_world(self.stub, **ref)
        self.assertNotEqual(world.fingerprint, describe_world(self.stub, **ISLAND).fingerprint)
        pinned = {"code": world.code.swapcase(), "fingerprint": world.fingerprint}
        self.assertEqual(get_chunk(self.stub, pinned), get_chunk(self.stub, ref))
        self.assertNotEqual(get_chunk(self.stub, pinned).hash, get_chunk(self.stub, ISLAND).hash)

    def test_description_of_bounded_and_endless_worlds(self):
        island = describe_world(self.stub, **ISLAND, settings={"width": "100"})
        self.assertEqual((island.width, island.height, island.bounds.max_x), (100, 128, 99))
        self.assertTrue(island.HasField("spawn"))
        endless = describe_world(self.stub, seed=" 42 ")
        self.assertEqual((endless.recipe, endless.seed, endless.width), ("overworld", "42", 0))
        self.assertEqual((endless.bounds.min_x, endless.bounds.max_y), (-(2**31), 2**31 - 1))


class InvalidRequestTest(ServerTestCase):
    def test_unknown_hidden_layer_error_lists_the_valid_layers(self):
        request = messages.RenderMapRequest(
            world=WORLD, area={"width": 1, "height": 1}, hidden_layers=["ground", "thing"]
        )
        with self.assertRaises(grpc.RpcError) as caught:
            self.stub.RenderMap(request)
        self.assertEqual(caught.exception.code(), StatusCode.INVALID_ARGUMENT)
        self.assertRegex(caught.exception.details(), 'unknown layer "thing".*ground, things')

    def assert_rejected(self, code, cause, call):
        with self.subTest(cause):
            with self.assertRaises(grpc.RpcError) as caught:
                call()
            self.assertEqual(caught.exception.code(), code, caught.exception.details())
            self.assertIn(cause, caught.exception.details())
            self.assertTrue(get_chunk(self.stub, WORLD).tiles)

    def test_every_call_rejects_an_invalid_world(self):
        code = describe_world(self.stub, **WORLD).code
        large = {"width": "2048", "height": "2048"}
        for status, cause, ref in [
            (StatusCode.INVALID_ARGUMENT, "seed", {}),
            (StatusCode.INVALID_ARGUMENT, "seed", {"seed": "  "}),
            (StatusCode.NOT_FOUND, "island, overworld", WORLD | {"recipe": "../island"}),
            (StatusCode.NOT_FOUND, "unknown recipe", WORLD | {"recipe": "é" * 7000}),
            (StatusCode.INVALID_ARGUMENT, "sea_levle", WORLD | {"settings": {"sea_levle": "0.5"}}),
            (StatusCode.INVALID_ARGUMENT, "sea_level", WORLD | {"settings": {"sea_level": "99"}}),
            (StatusCode.INVALID_ARGUMENT, "frequency", WORLD | {"settings": {"frequency": "nan"}}),
            (StatusCode.INVALID_ARGUMENT, "code", {"code": code[:-1]}),
            (StatusCode.INVALID_ARGUMENT, "no seed, recipe", WORLD | {"code": code}),
            (StatusCode.FAILED_PRECONDITION, "fingerprint", WORLD | {"fingerprint": "0"}),
            (StatusCode.PERMISSION_DENIED, "recipe_text", WORLD | {"recipe_text": "x = 1"}),
            (StatusCode.PERMISSION_DENIED, "--max-plan-side", ISLAND | {"settings": large}),
            (StatusCode.RESOURCE_EXHAUSTED, "limit is 16384", {"seed": "x" * 20_000}),
        ]:
            render_request = messages.RenderMapRequest(world=ref, area={"width": 1, "height": 1})
            for call in [
                lambda: describe_world(self.stub, **ref),
                lambda: get_chunk(self.stub, ref),
                lambda: list(get_chunks(self.stub, ref, width=1, height=1)),
                lambda: self.stub.RenderMap(render_request),
                lambda: self.stub.Locate(messages.LocateRequest(world=ref, kind="spawn")),
            ]:
                self.assert_rejected(status, cause, call)

    def test_chunks_outside_the_world(self):
        for cause, call in [
            ("from 0,0 to 1,1", lambda: get_chunk(self.stub, ISLAND, x=2)),
            ("chunk 0,-1", lambda: get_chunk(self.stub, ISLAND, y=-1)),
            ("outside", lambda: get_chunk(self.stub, WORLD, x=LAST_CHUNK + 1)),
            ("chunk 2,0", lambda: list(get_chunks(self.stub, ISLAND, width=3, height=1))),
            ("outside", lambda: list(get_chunks(self.stub, WORLD, x=9, width=2**31 - 1, height=1))),
        ]:
            self.assert_rejected(StatusCode.OUT_OF_RANGE, cause, call)

    def test_malformed_requests(self):
        raw = grpc.insecure_channel(self.server.address).unary_unary(
            "/terrane.v1.ChunkService/GetChunk"
        )
        for cause, call in [
            ("at least 1", lambda: list(get_chunks(self.stub, WORLD))),
            ("encoding is 9", lambda: get_chunk(self.stub, WORLD, encoding=9)),
            ("GetChunkRequest", lambda: raw(b"\xff\xff")),
        ]:
            self.assert_rejected(StatusCode.INVALID_ARGUMENT, cause, call)


if __name__ == "__main__":
    unittest.main()
