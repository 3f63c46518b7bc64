"""Tests that data stored by a release opens in every later release.

The files in stored/ are immutable: a new format version adds its own files. Each contains the
dungeon of seed 1 after one edit: a barrel at -1,-1, and a chest over 63,0 and 64,0 whose data is
"gold".
"""

import gzip
import unittest
from pathlib import Path

from postgres import Postgres, run_sql
from replicas import Replica
from saved_worlds import BARREL, SavedWorldTestCase, tile_edit

STORED = Path(__file__).parent / "stored"


class StoredFormatsTest(SavedWorldTestCase):
    def assert_intact(self, name):
        expected = self.server.get_layers(-1, -1, {"recipe": "dungeon", "seed": "1"})
        expected["ground"][-1] = BARREL
        self.assertEqual(self.server.get_layers(-1, -1, name), expected)
        for x in (0, 1):
            [chest] = [item for item in self.server.get_chunk(x, 0, name).objects if item.revision]
            self.assertEqual((chest.kind, chest.x, chest.data), ("chest", 63, b"gold"))
        self.assertEqual(self.server.edit(tile_edit(0, 0, BARREL), world=name).revision, 2)

    def test_version_1_of_the_backup(self):
        self.server.restore_world("old", (STORED / "v1.backup").read_bytes())
        self.assert_intact("old")

    def test_version_1_of_the_database(self):
        self.data = self.directory / "old"
        self.data.mkdir()
        database = gzip.decompress((STORED / "v1.sqlite.gz").read_bytes())
        (self.data / "worlds.sqlite").write_bytes(database)
        self.restart()
        self.assert_intact("home")

    def test_version_1_of_the_postgresql_schema(self):
        url = self.enterContext(Postgres()).url
        run_sql(url, (STORED / "v1.postgres.sql").read_text())
        self.server = self.enterContext(Replica(url))
        self.assert_intact("home")


if __name__ == "__main__":
    unittest.main()
