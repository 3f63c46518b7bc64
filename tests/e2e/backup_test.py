"""Tests BackupWorld and RestoreWorld."""

import random
import unittest

from daemons import wait_until
from saved_worlds import (
    BARREL,
    FLOOR,
    Code,
    SavedWorldTestCase,
    StorageServer,
    new_object,
    tile_edit,
)


class BackupTest(SavedWorldTestCase):
    def fill_chunks(self, chunk_count):
        """Stores about 160 KB in each of `chunk_count` chunks of one row."""
        rng = random.Random(3)
        for x in range(chunk_count):
            self.server.edit(objects=[new_object(64 * x, 0, data=rng.randbytes(8000))] * 20)

    def test_a_backup_restores_on_another_server_as_a_new_world(self):
        self.server.edit(tile_edit(-1, -1, BARREL), objects=[new_object(63, 0, 2, data=b"gold")])
        original = self.server.list_worlds()["home"]
        with StorageServer(self.directory / "other") as other:
            for name, fragment_size in [("one-fragment", 1 << 20), ("small-fragments", 97)]:
                copy = other.restore_world(name, self.server.backup_world(), fragment_size)
                self.assertNotEqual(copy.id, original.id)
                self.assertEqual((copy.revision, copy.stored_bytes), (1, original.stored_bytes))
                self.assertEqual(other.describe_world(name), self.server.describe_world())
                for position in [(-1, -1), (0, 0), (1, 0), (2, 0)]:
                    self.assertEqual(
                        other.get_chunk(*position, name), self.server.get_chunk(*position)
                    )
                self.assertEqual(other.edit(tile_edit(0, 0, FLOOR), world=name).revision, 2)

    def test_restored_backup_contains_no_later_edits(self):
        self.server.edit(tile_edit(0, 0, BARREL))
        file, earlier_chunks = (
            self.server.backup_world(),
            [self.server.get_chunk(x, 0) for x in (0, 1)],
        )
        self.server.edit(tile_edit(0, 0, FLOOR), tile_edit(64, 0, BARREL))
        self.assertNotEqual([self.server.get_chunk(x, 0) for x in (0, 1)], earlier_chunks)
        with self.assert_rpc_error(Code.ALREADY_EXISTS, '"home"'):
            self.server.restore_world("home", file)
        self.server.call_world_service("DeleteWorld", name="home")
        self.server.restore_world("home", file)
        self.assertEqual([self.server.get_chunk(x, 0) for x in (0, 1)], earlier_chunks)

    def test_large_backup_is_a_consistent_snapshot_and_streams_in_bounded_memory(self):
        self.fill_chunks(400)
        self.restart()
        last = self.server.get_chunk(399, 0)
        fragments = self.server.call_world_service("BackupWorld", name="home")
        first = next(fragments).data
        self.server.edit(tile_edit(64 * 399, 0, BARREL))
        before = self.server.get_peak_memory_mib()
        file = first + b"".join(fragment.data for fragment in fragments)
        self.assertEqual(self.server.restore_world("copy", file).revision, 400)
        self.assertEqual(self.server.get_chunk(399, 0, "copy"), last)
        self.assertGreater(len(file), 60 << 20)
        self.assertLess(self.server.get_peak_memory_mib() - before, 45)

    def test_invalid_backup_leaves_no_partial_world(self):
        self.fill_chunks(10)
        file = self.server.backup_world()
        for cause, invalid_file in {
            "truncated after 0 bytes": b"",
            "not a Terrane backup": b"PK" + bytes(100),
            "truncated": file[:-1],
            "corrupt": file[:-5000] + bytes([file[-5000] ^ 1]) + file[-4999:],
            f"at byte {len(file)}": file + file,
        }.items():
            with self.subTest(cause), self.assert_rpc_error(Code.INVALID_ARGUMENT, cause):
                self.server.restore_world("copy", invalid_file, 1 << 18)
        self.assertEqual(list(self.server.list_worlds()), ["home"])
        wait_until(
            lambda: self.run_sql("SELECT count(*) FROM chunks") == [(10,)],
            "partial restores to be deleted",
        )
        with self.assert_rpc_error(Code.NOT_FOUND, '"copy"'):
            self.server.backup_world("copy")


if __name__ == "__main__":
    unittest.main()
