"""Tests Edit, and reads of edited worlds."""

import io
import queue
import random
import unittest

import zstandard
from terrane.v1 import chunk_pb2, edit_messages_pb2, watch_messages_pb2

from harness import get_admin_flags, get_cli_json, load_image
from saved_worlds import (
    ADMIN_OPTIONS,
    BARREL,
    FLOOR,
    WALL,
    Code,
    SavedWorldTestCase,
    new_object,
    object_edit,
    tile_edit,
)

UNSAVED = {"recipe": "dungeon", "seed": "1"}


class TileTest(SavedWorldTestCase):
    def test_an_edit_changes_its_tiles_and_nothing_else(self):
        before = {
            position: self.server.get_layers(*position)["ground"] for position in [(0, 0), (-1, -1)]
        }
        self.assertEqual(
            self.server.edit(tile_edit(63, 1, BARREL), tile_edit(-1, -64, BARREL)).revision, 1
        )
        before[0, 0][127] = before[-1, -1][63] = BARREL
        for position, tiles in before.items():
            self.assertEqual(self.server.get_layers(*position)["ground"], tiles)
            uncompressed = self.server.get_chunk(*position, encoding=chunk_pb2.ENCODING_NONE)
            self.assertEqual((list(uncompressed.tiles), uncompressed.revision), (tiles, 1))
            self.assertEqual(uncompressed.hash, self.server.get_chunk(*position).hash)
            self.assertNotEqual(uncompressed.hash, self.server.get_chunk(*position, UNSAVED).hash)
        self.assertEqual(self.server.get_chunk(1, 0), self.server.get_chunk(1, 0, UNSAVED))
        streamed = self.server.call_chunk_service("GetChunks", x=-1, y=-1, width=2, height=2)
        for chunk in (chunk for batch in streamed for chunk in batch.chunks):
            self.assertEqual(chunk, self.server.get_chunk(chunk.x, chunk.y))

    def test_tiles_at_the_limits_of_int32_can_be_edited(self):
        ends = [(-(2**31), 2**31 - 1), (2**31 - 1, -(2**31))]
        self.server.edit(*(tile_edit(x, y, BARREL) for x, y in ends))
        self.assertEqual([self.server.get_tile(*end) for end in ends], [BARREL, BARREL])

    def test_failed_precondition_changes_no_chunk(self):
        self.server.edit(tile_edit(200, 0, 0))
        before = self.server.get_chunk(0, 0)
        with self.assert_rpc_error(Code.ABORTED, "is 0 (rock), not the expected 1 (wall)"):
            self.server.edit(
                tile_edit(0, 0, BARREL),
                tile_edit(200, 0, FLOOR, expect=WALL),
                objects=[new_object(1, 1)],
            )
        self.assertEqual(self.server.get_chunk(0, 0), before)
        self.assertEqual(self.server.edit(tile_edit(200, 0, FLOOR, expect=0)).revision, 2)

    def test_one_of_concurrent_conditional_tile_edits_succeeds(self):
        for x in range(0, 2000, 100):
            self.server.edit(tile_edit(x, 0, BARREL))
            calls = [self.server.start_edit(tile_edit(x, 0, n, expect=BARREL)) for n in range(8)]
            codes = [call.code() for call in calls]
            self.assertCountEqual(codes, [Code.OK] + [Code.ABORTED] * 7)
            self.assertEqual(self.server.get_tile(x, 0), codes.index(Code.OK))

    def test_concurrent_edits_apply_in_revision_order(self):
        rng = random.Random(1)
        sent = [
            [(rng.randrange(200) * 16, 0, rng.randrange(10)) for _ in range(3)] for _ in range(600)
        ]
        calls = [self.server.start_edit(*(tile_edit(*item) for item in edit)) for edit in sent]
        revisions = [call.result().revision for call in calls]
        self.assertCountEqual(revisions, range(1, 601))
        model = {x: value for _, edit in sorted(zip(revisions, sent)) for x, _, value in edit}
        self.assertEqual({x: self.server.get_tile(x, 0) for x in model}, model)
        stored = self.run_sql("SELECT sum(length(content)) FROM chunks")[0][0]
        self.assertEqual(self.server.list_worlds()["home"].stored_bytes, stored)

    def test_retried_request_returns_its_first_result_even_after_a_restart(self):
        fields = {"objects": [new_object(5, 5)], "request_id": "once"}
        calls = [self.server.start_edit(tile_edit(0, 0, BARREL), **fields) for _ in range(5)]
        first = calls[0].result()
        self.assertEqual([call.result() for call in calls], [first] * 5)
        self.server.edit(tile_edit(0, 0, WALL))
        self.restart()
        self.assertEqual(self.server.edit(tile_edit(0, 0, BARREL), **fields), first)
        self.assertEqual(
            (self.server.get_tile(0, 0), self.server.list_worlds()["home"].revision), (WALL, 2)
        )
        with self.assert_rpc_error(Code.INVALID_ARGUMENT, "used for another edit"):
            self.server.edit(tile_edit(0, 0, FLOOR), **fields)
        self.server.create_world("other")
        self.assertEqual(
            self.server.edit(tile_edit(0, 0, FLOOR), world="other", **fields).revision, 1
        )

    def test_invalid_edits_are_rejected_with_their_cause(self):
        at = {"id": 1, "at": {}}
        for cause, fields in {
            "no tiles and no objects": {},
            'tiles[1]: unknown layer "sky" (one of: ground)': {
                "tiles": [tile_edit(0, 0, 0), tile_edit(0, 0, 0, "sky")]
            },
            "has no tile 65536": {"tiles": [tile_edit(0, 0, 65536)]},
            "it must be from 0 to 16384": {"tiles": [tile_edit(0, 0, 0)] * 16385},
            "it must be from 0 to 256": {"objects": [new_object(0, 0)] * 257},
            "it must be from 0 to 8192": {"objects": [new_object(0, 0, data=bytes(8193))]},
            "it must be from 0 to 64": {"tiles": [tile_edit(0, 0, 0)], "request_id": "x" * 65},
            "tiles[64]: the edit touches": {"tiles": [tile_edit(64 * n, 0, 0) for n in range(65)]},
            "limit of 64 chunks": {"objects": [new_object(0, 0, 2**31 - 1, 2**31 - 1)]},
            'unknown kind "dragon"': {"objects": [new_object(0, 0, kind="dragon")]},
            "at least 1": {"objects": [new_object(0, 0, width=-1)]},
            "needs a kind and an area": {"objects": [{"kind": "chest"}]},
            "give `at`": {"objects": [{"id": 1, "remove": True}]},
            "either remove": {"objects": [at]},
            "need the object's id": {"objects": [new_object(0, 0, expect=0)]},
        }.items():
            with self.subTest(cause), self.assert_rpc_error(Code.INVALID_ARGUMENT, cause):
                self.server.edit(*fields.pop("tiles", []), **fields)
        self.server.create_world(
            "small", recipe="dungeon", settings={"width": "100", "height": "100"}
        )
        with self.assert_rpc_error(Code.OUT_OF_RANGE, "to 99,99"):
            self.server.edit(tile_edit(100, 0, FLOOR), world="small")
        with self.assert_rpc_error(Code.NOT_FOUND, '"missing"'):
            self.server.edit(tile_edit(0, 0, FLOOR), world="missing")
        with self.assert_rpc_error(Code.FAILED_PRECONDITION, "only a saved world"):
            self.server.chunks.Edit(edit_messages_pb2.EditRequest(world=UNSAVED), **ADMIN_OPTIONS)
        self.assertEqual(self.server.list_worlds()["home"].revision, 0)

    def test_load_command_edits_a_temporary_world_and_deletes_it(self):
        report = get_cli_json(
            "load", "--scenario=edits", "--chunks=500", *get_admin_flags(self.server)
        )
        self.assertEqual((report["chunks"], report["errors"]), (500, 0))
        # Each edit had a request id, whose record counts at least 64 bytes.
        self.assertGreater(self.run_sql("SELECT sum(bytes) FROM receipt_totals")[0][0], 500 * 64)
        self.assertEqual(
            [(w.name, w.revision) for w in self.server.list_worlds().values()], [("home", 0)]
        )

    def test_a_watcher_gets_a_patch_and_is_ended_by_a_delete(self):
        requests = queue.Queue()
        self.addCleanup(requests.put, None)
        first = {"start": {"world": {"name": "home"}}, "look": {"id": 1, "views": [{"radius": 1}]}}
        requests.put(watch_messages_pb2.WatchRequest(**first))
        responses = self.server.chunks.Watch(iter(requests.get, None), **ADMIN_OPTIONS)
        next(response for response in responses if response.complete_look == 1)
        [added] = self.server.edit(
            tile_edit(3, 4, BARREL), objects=[new_object(5, 6)]
        ).added_objects
        [patch] = next(responses).patches
        self.assertEqual([(t.layer, t.x, t.y, t.tile) for t in patch.tiles], [(0, 3, 4, BARREL)])
        self.assertEqual(list(patch.objects), [self.server.find_object(0, 0, added)])
        self.assertEqual((patch.hash, patch.revision), (self.server.get_chunk(0, 0).hash, 1))
        self.server.call_world_service("DeleteWorld", name="home")
        with self.assert_rpc_error(Code.NOT_FOUND, "home"):
            list(responses)


class ObjectTest(SavedWorldTestCase):
    def find_room_on_chunk_border(self):
        rooms = (
            o for x in range(50) for o in self.server.get_chunk(x, 0).objects if o.kind == "room"
        )
        return next(o for o in rooms if o.x // 64 != (o.x + o.width - 1) // 64 and o.y >= 0)

    def test_an_object_is_added_moved_and_removed_in_every_chunk_that_it_touches(self):
        def find_containing_chunks():
            positions = [(x, y) for x in range(-1, 3) for y in range(-1, 2)]
            return {position for position in positions if self.server.find_object(*position, added)}

        [added] = self.server.edit(objects=[new_object(-1, -1, 2, 2, data=b"gold")]).added_objects
        self.assertEqual(find_containing_chunks(), {(-1, -1), (-1, 0), (0, -1), (0, 0)})
        self.server.edit(
            objects=[object_edit(self.server.find_object(0, 0, added), **new_object(63, 9, 2))]
        )
        self.assertEqual(find_containing_chunks(), {(0, 0), (1, 0)})
        moved = self.server.find_object(1, 0, added)
        self.assertEqual((moved.data, moved.revision), (b"gold", 2))
        ids = [item.id for item in self.server.get_chunk(1, 0).objects]
        self.assertEqual(ids, sorted(ids))
        self.server.edit(objects=[object_edit(moved, remove=True)])
        self.assertEqual(find_containing_chunks(), set())
        with self.assert_rpc_error(Code.NOT_FOUND, "no object"):
            self.server.edit(objects=[object_edit(moved, remove=True)])
        with self.assert_rpc_error(Code.ABORTED, "no object"):
            self.server.edit(objects=[object_edit(moved, remove=True, expect=2)])

    def test_one_of_concurrent_conditional_object_edits_succeeds(self):
        room = self.find_room_on_chunk_border()
        calls = [
            self.server.start_edit(objects=[object_edit(room, expect=0, data=b"%d" % n)])
            for n in range(8)
        ]
        codes = [call.code() for call in calls]
        self.assertCountEqual(codes, [Code.OK] + [Code.ABORTED] * 7)
        for x in (room.x // 64, room.x // 64 + 1):
            self.assertEqual(
                self.server.find_object(x, 0, room.id).data, b"%d" % codes.index(Code.OK)
            )

    def test_no_edit_is_lost_to_eviction_or_a_restart(self):
        self.restart("--cache-mb=1")
        room = self.find_room_on_chunk_border()
        hashes = {self.server.get_chunk(room.x // 64, 0).hash}
        for data in (b"full", b"empty", b"empty"):
            self.server.edit(objects=[object_edit(room, data=data)])
            hashes.add(self.server.get_chunk(room.x // 64, 0).hash)
        self.assertEqual(len(hashes), 4)
        self.server.edit(tile_edit(-5, -5, BARREL))
        positions = [(room.x // 64, 0), (-1, -1)]
        edited = [self.server.get_chunk(*position) for position in positions]
        for _ in range(3):
            list(self.server.call_chunk_service("GetChunks", x=100, y=100, width=50, height=50))
        self.assertEqual([self.server.get_chunk(*position) for position in positions], edited)
        self.restart()
        self.assertEqual([self.server.get_chunk(*position) for position in positions], edited)

    def test_chunk_at_its_size_limit_can_still_be_sent(self):
        rng = random.Random(2)
        self.server.edit(*(tile_edit(n % 64, n // 64, rng.randrange(10)) for n in range(4096)))
        for data_bytes, count in [(8192, 4), (0, 256), (0, 1)]:
            with self.assert_rpc_error(Code.RESOURCE_EXHAUSTED, "the limit is 262144"):
                for _ in range(300):
                    filler = new_object(1, 1, data=rng.randbytes(data_bytes))
                    self.server.edit(objects=[filler] * count)
        chunk = self.server.get_chunk(0, 0)
        self.assertLess(chunk.ByteSize(), 320 << 10)
        self.assertEqual(len(zstandard.ZstdDecompressor().decompress(chunk.tiles)), 4096)
        self.server.edit(tile_edit(0, 0, FLOOR))
        largest = max(chunk.objects, key=lambda item: len(item.data))
        self.server.edit(objects=[object_edit(largest, remove=True), new_object(2, 2)])

    def test_locate_and_render_map_reflect_edits(self):
        def locate(kind):
            return self.server.call_chunk_service(
                "Locate", kind=kind, origin={"x": 62, "y": 5}, max_distance=300
            )

        def render(world):
            area = {"x": 50, "y": -3, "width": 30, "height": 20}
            return load_image(
                io.BytesIO(self.server.call_chunk_service("RenderMap", world, area=area).png)
            )

        expected = render(UNSAVED)
        self.server.edit(
            tile_edit(62, 5, BARREL), objects=[new_object(63, 7, 2, kind="exit", data=b"up")]
        )
        self.assertEqual(locate("barrel").distance, 0)
        self.assertEqual(locate("exit").object.data, b"up")
        expected.putpixel((12, 8), (0x7D, 0x52, 0x30))
        for x in (13, 14):
            expected.putpixel((x, 10), (0x3D, 0xF0, 0xD0))
        self.assertEqual(render("home").tobytes(), expected.tobytes())
        chest = locate("chest").object
        self.server.edit(objects=[object_edit(chest, remove=True)])
        self.assertNotEqual(locate("chest").object.id, chest.id)


if __name__ == "__main__":
    unittest.main()
