"""Tests heavy edits, and the size limit of a saved world."""

import itertools
import random
import re
import unittest
from pathlib import Path

from terrane.v1.edit_messages_pb2 import EditRequest

from access_harness import create_token
from harness import TERRANE
from saved_worlds import BARREL, Code, SavedWorldTestCase, new_object, object_edit, tile_edit

LIMIT_LABEL = '{limit="bytes of a saved world"}'


class EditLimitsTest(SavedWorldTestCase):
    def start_player_edit(self, token, **fields):
        request = EditRequest(world={"name": "home"}, **fields)
        metadata = [("authorization", f"Bearer {token}")]
        return self.server.chunks.Edit.future(request, metadata=metadata, timeout=60)

    def get_stored_bytes(self):
        return self.server.list_worlds()["home"].stored_bytes

    def test_heavy_edits_are_atomic_and_use_bounded_memory(self):
        self.restart("--cache-mb=16", "--threads=1")
        large = new_object(0, 0, 512, 512, data=random.Random(1).randbytes(8192))
        ids = self.server.edit(objects=[large] * 30).added_objects

        def make_moves(offset):
            area = {"x": offset, "y": 0, "width": 500, "height": 500}
            return [{"id": i, "at": {"x": 100, "y": 100}, "area": area} for i in ids]

        calls = {x: self.server.start_edit(objects=make_moves(x)) for x in range(12)}
        offsets = {call.result().revision: x for x, call in calls.items()}
        self.assertCountEqual(offsets, range(2, 14))
        with self.assert_rpc_error(Code.ABORTED, "not the expected"):
            self.server.edit(tile_edit(511, 511, BARREL, expect=BARREL), objects=make_moves(12))
        for position in (0, 0), (7, 7):
            moved = [o for o in self.server.get_chunk(*position).objects if o.revision]
            self.assertEqual([(o.x, o.revision) for o in moved], [(offsets[13], 13)] * 30)
        stored = self.run_sql("SELECT sum(length(content)) FROM chunks")
        self.assertEqual([(self.get_stored_bytes(),)], stored)
        # A sanitizer's shadow memory would exceed the bound.
        if not re.search(rb"__[at]san_init", Path(TERRANE).read_bytes()):
            self.assertLess(self.server.get_peak_memory_mib(), 16 + 128)

    def test_full_world_accepts_edits_that_do_not_grow_it(self):
        self.restart("--max-world-mb=1")
        editor = create_token(self.server, "home", "EDITOR").token
        with self.assert_rpc_error(Code.RESOURCE_EXHAUSTED, 'world "home" is full'):
            self.server.edit(objects=[new_object(0, 0, 512, 512, data=bytes(8192))] * 30)
        self.assertEqual(self.get_stored_bytes(), 0)
        columns = itertools.count(0, 64)
        for size in 8000, 0:
            with self.assert_rpc_error(Code.RESOURCE_EXHAUSTED, "--max-world-mb"):
                while True:
                    self.server.edit(objects=[new_object(next(columns), 0, data=bytes(size))])
        self.assertIn(2**20 - self.get_stored_bytes(), range(2000))
        self.assertEqual(self.server.read_log().count('world "home" is full'), 1)
        metrics = self.server.get_metrics()
        self.assertEqual(metrics[f"terrane_refusals_total{LIMIT_LABEL}"], 3)
        self.assertEqual(metrics[f"terrane_limit_used{LIMIT_LABEL}"], self.get_stored_bytes())

        # Removing a generated object stores its chunk, so only the admin may.
        generated = [
            object_edit(self.server.get_chunk(x, 5).objects[0], remove=True) for x in (0, 9)
        ]
        self.assertEqual(
            self.start_player_edit(editor, objects=generated).code(), Code.RESOURCE_EXHAUSTED
        )
        self.server.edit(objects=generated, request_id="a")
        self.assertGreater(self.get_stored_bytes(), 2**20)
        [chest] = [o for o in self.server.get_chunk(0, 0).objects if o.revision]
        for request_id, change in {"a": {"data": bytes(7990)}, "b": {"remove": True}}.items():
            edit = {"objects": [object_edit(chest, **change)], "request_id": request_id}
            self.assertEqual(self.start_player_edit(editor, **edit).code(), Code.OK)
        self.server.edit(tile_edit(0, 0, BARREL))

    def test_idempotency_records_count_and_one_token_cannot_take_all_space(self):
        self.restart("--max-world-mb=1")
        greedy, other = (create_token(self.server, "home", "EDITOR").token for _ in range(2))

        def start_edit(token, number):
            tiles = [tile_edit(0, 0, BARREL)]
            return self.start_player_edit(token, tiles=tiles, request_id=f"{number:064}")

        first = start_edit(greedy, 0).result()
        for batch in range(1, 10_000, 500):
            calls = [start_edit(greedy, number) for number in range(batch, batch + 500)]
            if {call.code() for call in calls} != {Code.OK}:
                break
        self.restart("--max-world-mb=1")
        with self.assert_rpc_error(Code.RESOURCE_EXHAUSTED, "idempotency records of this token"):
            start_edit(greedy, 20_000).result()
        [(record_count,)] = self.run_sql("SELECT count(*) FROM receipts")
        self.assertIn(record_count, range(2000, 2**20 // (64 + 26)))
        self.assertEqual(start_edit(greedy, 0).result(), first)
        self.assertEqual(start_edit(other, 0).code(), Code.OK)
        with self.assert_rpc_error(Code.RESOURCE_EXHAUSTED, "is full"):
            self.server.edit(objects=[new_object(0, 0, 512, 512, data=bytes(8192))])


if __name__ == "__main__":
    unittest.main()
