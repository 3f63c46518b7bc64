"""Tests that a world saved by release 0.1.0 keeps its tiles under today's stricter rules.

That release wrote stored/v1_lenient.backup from stored/v1_lenient.toml and the seed "３４", and
gave the expected values below.
"""

import unittest
from pathlib import Path

import grpc

from saved_worlds import SavedWorldTestCase

STORED = Path(__file__).parent / "stored"
RECIPE_TEXT = (STORED / "v1_lenient.toml").read_text()
FINGERPRINT = "ec7e5d363a2a5e41"
CHUNK_HASHES = [2706854918949714874, 9394058895110451967, 1802203778918751843]
RARE_CHANCE = (Path(__file__).parents[1] / "server/recipes/rare_chance.toml").read_text()


class RecipeVersionTest(SavedWorldTestCase):
    def setUp(self):
        super().setUp()
        self.server.restore_world("old", (STORED / "v1_lenient.backup").read_bytes())

    def get_hashes(self, world):
        return [self.server.get_chunk(x, 0, world).hash for x in range(3)]

    def test_old_world_keeps_its_tiles_across_update_backup_and_restart(self):
        with self.assert_rpc_error(grpc.StatusCode.INVALID_ARGUMENT, "recipe_text:4: "):
            self.server.create_world("new", recipe_text=RECIPE_TEXT, seed="1")
        self.assertEqual(self.server.describe_world("old").fingerprint, FINGERPRINT)
        self.assertEqual(self.get_hashes("old"), CHUNK_HASHES)

        updated = RECIPE_TEXT.replace("n>0.6", "n > 0.6") + "[objects]\nsign = {}\n"
        self.server.call_world_service("UpdateWorld", name="old", recipe_text=updated)
        self.server.restore_world("copy", self.server.backup_world("old"))
        self.restart()
        for name in ("old", "copy"):
            kinds = self.server.describe_world(name).object_kinds
            self.assertIn("sign", [kind.name for kind in kinds])
            self.assertEqual(self.get_hashes(name), CHUNK_HASHES)

    def test_old_world_shows_a_seed_that_reproduces_its_value(self):
        seed = self.server.describe_world("old").seed
        self.assertRegex(seed, r"^[0-9]{15,20}$")
        code = self.server.describe_world({"recipe": "dungeon", "seed": seed}).code
        # A code starts with the seed's 14 digits.
        self.assertTrue(code.startswith("dungeon-DY180BMK4BRND6"), code)

    def test_new_world_keeps_its_rare_chances(self):
        source = {"recipe_text": RARE_CHANCE, "seed": "1", "settings": {"probability": "0.00024"}}
        self.server.create_world("new", **source)
        self.server.restore_world("copy", self.server.backup_world("new"))
        self.restart()
        self.assertEqual(self.get_hashes("copy"), self.get_hashes(source))
        self.assertEqual(
            self.server.describe_world("copy").fingerprint,
            self.server.describe_world(source).fingerprint,
        )


if __name__ == "__main__":
    unittest.main()
