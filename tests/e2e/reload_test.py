"""Tests hot reload of the --recipes directory."""

import unittest

import grpc

from daemons import wait_until
from harness import TestCase, create_chunk_stub, describe_world, get_chunk, start_server

CUSTOM_WORLD = {"recipe": "my_world", "seed": "1"}


def create_flat_recipe(tile_id):
    return f'[[layer]]\nname = "ground"\ntiles.grass = {{ id = {tile_id} }}\n'


class ReloadTest(TestCase):
    def setUp(self):
        super().setUp()
        self.file = self.directory / "My World.toml"
        self.file.write_text(create_flat_recipe(1))
        self.server = self.enterContext(start_server("--recipes", self.directory))
        self.stub = create_chunk_stub(self.server)

    def wait_for_log(self, text, count=1):
        wait_until(lambda: self.server.read_log().count(text) >= count, text)

    def get_first_tile(self, world=CUSTOM_WORLD):
        return get_chunk(self.stub, world, encoding="ENCODING_NONE").tiles[0]

    def assert_rejected(self, code, world):
        with self.assertRaises(grpc.RpcError) as caught:
            self.get_first_tile(world)
        self.assertEqual(caught.exception.code(), code)

    def test_changed_file_invalidates_cached_worlds(self):
        old = describe_world(self.stub, **CUSTOM_WORLD)
        refs = [{"code": old.code}, CUSTOM_WORLD | {"fingerprint": old.fingerprint}]
        self.assertEqual([self.get_first_tile(ref) for ref in [CUSTOM_WORLD, *refs]], [1, 1, 1])
        self.file.write_text(create_flat_recipe(2))
        self.wait_for_log("loaded recipe my_world")
        self.assertEqual(self.get_first_tile(), 2)
        for ref in refs:
            self.assert_rejected(grpc.StatusCode.FAILED_PRECONDITION, ref)

    def test_file_replaced_by_rename_is_loaded(self):
        self.assertEqual(self.get_first_tile(), 1)
        draft = self.directory / "draft.tmp"
        draft.write_text(create_flat_recipe(3))
        draft.replace(self.file)
        self.wait_for_log("loaded recipe my_world")
        self.assertEqual(self.get_first_tile(), 3)

    def test_invalid_file_is_logged_once_and_the_last_valid_version_stays(self):
        self.file.write_text("\n[[stage]\n")
        self.wait_for_log("My World.toml:2")
        (self.directory / "other.toml").write_text(create_flat_recipe(4))
        self.wait_for_log("loaded recipe other")
        self.assertEqual(self.get_first_tile(CUSTOM_WORLD | {"recipe": "other"}), 4)
        self.assertEqual((self.get_first_tile(), self.server.read_log().count("[error]")), (1, 1))
        self.file.write_text(create_flat_recipe(5))
        self.wait_for_log("loaded recipe my_world")
        self.assertEqual(self.get_first_tile(), 5)

    def test_removed_file_is_unloaded_and_the_preset_is_restored(self):
        island = CUSTOM_WORLD | {"recipe": "island"}
        preset = self.get_first_tile(island)
        (self.directory / "island.toml").write_text(create_flat_recipe(200))
        self.wait_for_log("loaded recipe island")
        self.assertEqual((self.get_first_tile(island), self.get_first_tile()), (200, 1))
        (self.directory / "island.toml").unlink()
        self.file.unlink()
        self.wait_for_log("its file was removed", count=2)
        self.assertEqual(self.get_first_tile(island), preset)
        self.assert_rejected(grpc.StatusCode.NOT_FOUND, CUSTOM_WORLD)


if __name__ == "__main__":
    unittest.main()
