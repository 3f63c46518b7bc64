"""Tests creating, listing, updating and deleting saved worlds."""

import re
import time
import unittest
from unittest.mock import ANY

from daemons import wait_until
from harness import get_cli_output
from replicas import Player, retry_until_success
from saved_worlds import BARREL, FLOOR, Code, SavedWorldTestCase, new_object, tile_edit

DUNGEON = get_cli_output("recipes", "dungeon")
LAST_TILE = 'tiles.barrel = { id = 9, color = "#7d5230", glyph = "b", solid = true }\n'
ROOF = '[[layer]]\nname = "roof"\ntiles.sky = { id = 3 }\ntiles.slate = { id = 4 }\n'


def modify_dungeon_recipe(old, new):
    assert old in DUNGEON, old
    return DUNGEON.replace(old, new, 1)


class SavedWorldTest(SavedWorldTestCase):
    def test_new_saved_world_equals_its_source(self):
        source = {"recipe": "caves", "seed": " Moria ", "settings": {"fill": "0.5"}}
        described = self.server.describe_world(source)
        self.server.create_world("by-seed", **source)
        self.server.create_world("by_code", code=described.code)
        self.restart()
        described.seed_is_hidden = True
        self.assertEqual(self.server.describe_world("by-seed"), described)
        for name in ("by-seed", "by_code"):
            self.assertEqual(self.server.get_chunk(1, 1, name), self.server.get_chunk(1, 1, source))

    def test_omitted_seed_is_randomized_per_world(self):
        for name in "ab":
            self.server.create_world(name, recipe="dungeon")
        self.assertNotEqual(
            self.server.describe_world("a").seed, self.server.describe_world("b").seed
        )

    def test_invalid_names_and_sources_are_rejected(self):
        for name in ("", "Home", "a/b", "x" * 65):
            with self.assert_rpc_error(Code.INVALID_ARGUMENT, "1 to 64 of a-z"):
                self.server.create_world(name)
        with self.assert_rpc_error(Code.ALREADY_EXISTS, '"home"'):
            self.server.create_world("home")
        with self.assert_rpc_error(Code.NOT_FOUND, "unknown recipe"):
            self.server.create_world("new", recipe="moon")
        with self.assert_rpc_error(Code.INVALID_ARGUMENT, "give no seed"):
            self.server.get_chunk(0, 0, {"name": "home", "seed": "2"})
        with self.assert_rpc_error(Code.FAILED_PRECONDITION, "fingerprint"):
            self.server.get_chunk(0, 0, {"name": "home", "fingerprint": "0"})
        for call in ("UpdateWorld", "DeleteWorld"):
            with self.assert_rpc_error(Code.NOT_FOUND, '"missing"'):
                self.server.call_world_service(call, name="missing")
        self.assertEqual(list(self.server.list_worlds()), ["home"])

    def test_worlds_are_listed_in_pages(self):
        created = {name: self.server.create_world(name) for name in "zcab"}
        self.assertAlmostEqual(created["a"].create_time.seconds, time.time(), delta=600)
        pages, token = [], ""
        while not pages or token:
            page = self.server.call_world_service("ListWorlds", page_size=2, page_token=token)
            pages.append([world.name for world in page.worlds])
            token = page.next_page_token
        self.assertEqual(pages, [["a", "b"], ["c", "home"], ["z"]])
        self.assertEqual(self.server.list_worlds()["z"], created["z"])
        with self.assert_rpc_error(Code.INVALID_ARGUMENT, "page_size"):
            self.server.call_world_service("ListWorlds", page_size=1001)

    def test_reused_name_exposes_no_stale_data(self):
        fresh, old_id = self.server.get_chunk(0, 0), self.server.list_worlds()["home"].id
        self.server.edit(tile_edit(0, 0, BARREL), request_id="first")
        self.assertNotEqual(self.server.get_chunk(0, 0), fresh)
        self.server.call_world_service("DeleteWorld", name="home")
        with self.assert_rpc_error(Code.NOT_FOUND, '"home"'):
            self.server.get_chunk(0, 0)
        self.assertNotEqual(self.server.create_world().id, old_id)
        self.assertEqual(self.server.get_chunk(0, 0), fresh)
        self.assertEqual(self.server.edit(tile_edit(0, 0, FLOOR), request_id="first").revision, 1)
        self.assertEqual(self.server.get_tile(0, 0), FLOOR)
        self.assertEqual(self.run_sql("SELECT count(*) FROM chunks"), [(1,)])

    def test_idle_worlds_are_evicted_before_busy_ones(self):
        self.restart("--max-open-worlds=1")
        self.server.create_world("other")
        for name, tile_id in [("home", BARREL), ("other", FLOOR)]:
            self.server.edit(tile_edit(0, 0, tile_id), world=name)
        self.assertEqual(self.server.get_tile(0, 0), BARREL)
        endless = self.server.call_chunk_service("GetChunks", width=1000, height=1000)
        next(endless)
        with self.assert_rpc_error(Code.UNAVAILABLE, "--max-open-worlds"):
            self.server.get_chunk(0, 0, "other")
        endless.cancel()

    def test_idle_stream_cannot_keep_other_worlds_from_opening(self):
        self.restart("--max-open-worlds=1")
        self.server.create_world("other")
        player = self.enterContext(Player(self.server))
        retry_until_success(self.server.get_chunk, 0, 0, "other")
        wait_until(lambda: player.end_codes)
        self.assertEqual(player.end_codes[0], Code.UNAVAILABLE)
        retry_until_success(self.server.edit, tile_edit(0, 0, BARREL))
        wait_until(lambda: player.chunks_by_position[0, 0][2][0] == BARREL)

    def test_world_at_its_size_limit_rejects_edits_and_loses_nothing(self):
        self.restart("--max-world-mb=1")
        with self.assert_rpc_error(Code.RESOURCE_EXHAUSTED, "--max-world-mb"):
            for x in range(20):
                self.server.edit(objects=[new_object(64 * x, 0, data=bytes(8000))] * 20)
        self.assertLess(self.server.list_worlds()["home"].stored_bytes, 2**20)
        self.server.restore_world("copy", self.server.backup_world())
        self.assertEqual(self.server.get_chunk(0, 0, "copy"), self.server.get_chunk(0, 0))


class UpdateTest(SavedWorldTestCase):
    def restart_with_recipe(self, recipe):
        """Restarts the server with `recipe` overriding the dungeon preset."""
        (self.directory / "dungeon.toml").write_text(recipe)
        self.restart("--recipes", self.directory)

    def test_terrain_is_unchanged_when_the_recipe_file_changes(self):
        before = self.server.get_chunk(3, 3)
        self.restart_with_recipe(modify_dungeon_recipe("loops = 0.18", "loops = 0.9"))
        self.assertNotEqual(self.server.get_chunk(3, 3, {"recipe": "dungeon", "seed": "1"}), before)
        self.assertEqual(self.server.get_chunk(3, 3), before)

    def test_edits_survive_added_tiles_layers_kinds_and_properties(self):
        gold = "tiles.gold = { id = 300, properties = { worth = 5 } }\n"
        updated = modify_dungeon_recipe(LAST_TILE, LAST_TILE + gold + ROOF)
        self.restart_with_recipe(updated.replace("room = {}", "room = {}\nanvil = {}"))
        self.server.edit(tile_edit(0, 0, BARREL), objects=[new_object(1, 1, data=b"kept")])
        positions = [(0, 0), (1, 0)]
        tiles = [self.server.get_layers(*position) | {"roof": [3] * 4096} for position in positions]
        objects = [self.server.get_chunk(*position).objects for position in positions]

        self.server.call_world_service(
            "UpdateWorld", name="home", recipe="dungeon", reveal_seed=True
        )
        self.assertEqual(
            [layer.bytes_per_tile for layer in self.server.describe_world().layers], [2, 1]
        )
        self.assertEqual([self.server.get_layers(*position) for position in positions], tiles)
        self.assertEqual(
            [self.server.get_chunk(*position).objects for position in positions], objects
        )
        self.server.restore_world("copy", self.server.backup_world())
        self.assertEqual(self.server.get_chunk(0, 0, "copy"), self.server.get_chunk(0, 0))

        anvil = new_object(2, 2, kind="anvil")
        self.server.edit(tile_edit(1, 0, 300), tile_edit(2, 0, 4, "roof"), objects=[anvil])
        tiles[0]["ground"][1], tiles[0]["roof"][2] = 300, 4
        self.restart()
        self.assertEqual(self.server.get_layers(0, 0), tiles[0])
        self.assertTrue(self.server.list_worlds()["home"].reveal_seed)

    def test_compatible_update_changes_the_terrain_of_no_preset(self):
        presets = re.findall(r"^(\w+):", get_cli_output("recipes"), re.M)
        self.assertIn("overworld", presets)
        positions = [(x, 0) for x in range(2)]
        before = {}
        for name in presets:
            self.server.create_world(name, recipe=name, seed="7")
            before[name] = [
                (self.server.get_layers(*p, name), self.server.get_chunk(*p, name))
                for p in positions
            ]
            updated = get_cli_output("recipes", name).replace(
                "[objects]\n", "[objects]\naardvark = {}\n"
            )
            updated = updated.replace("\ntiles.", "\ntiles.gold = { id = 999 }\ntiles.", 1)
            (self.directory / f"{name}.toml").write_text(updated + ROOF)
        self.restart("--recipes", self.directory)
        for name in presets:
            self.server.call_world_service("UpdateWorld", name=name, recipe=name)
            for position, (layers, chunk) in zip(positions, before[name]):
                self.assertEqual(self.server.get_layers(*position, name), layers | {"roof": ANY})
                self.assertEqual(self.server.get_chunk(*position, name).objects, chunk.objects)

    def test_update_that_would_change_the_terrain_is_rejected(self):
        before = self.server.describe_world()
        for cause, old, new in [
            ('at the stage "damp"', "octaves = 3", "octaves = 4"),
            ('the setting "room_max"', "default = 16", "default = 17"),
            ("size of the world", 'width = "width"\nheight', "width = 64\nheight"),
            ("reuses the id 1", "id = 1,", "id = 11, solid = true }\ntiles.new = { id = 1,"),
            ("removes the id 9", "id = 9", "id = 10"),
            ("is solid", '"+" }', '"+", solid = true }'),
            ("base or edge", 'name = "ground"', 'name = "ground"\nbase = "wall"'),
            ("new layers must be last", "[[layer]]", ROOF + "[[layer]]"),
            ("with solid tiles", LAST_TILE, LAST_TILE + ROOF.replace("3 }", "3, solid = true }")),
        ]:
            self.restart_with_recipe(modify_dungeon_recipe(old, new))
            with self.subTest(cause), self.assert_rpc_error(Code.FAILED_PRECONDITION, cause):
                self.server.call_world_service("UpdateWorld", name="home", recipe="dungeon")
            self.assertEqual(self.server.describe_world(), before)


if __name__ == "__main__":
    unittest.main()
