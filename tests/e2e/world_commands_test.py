"""Tests the world, edit and token commands, with the admin token in its default location."""

import json
import re
import unittest

from fault_injecting_proxy import FaultInjectingProxy
from harness import TERRANE, ServerProcess, TestCase, run_cli

# A world of one tile, which has a spawn with half of all seeds.
COIN_RECIPE = """
[world]
width = 1
height = 1

[[layer]]
name = "ground"
tiles.grass = { id = 0 }
tiles.rock = { id = 1, solid = true }

[objects]
spawn = {}

[[stage]]
name = "coin"
kind = "noise"
shape = "white"

[[stage]]
name = "start"
kind = "spawn"
where = "coin > 0.5"
clearance = 0
region = 1
"""


class WorldCommandsTest(TestCase):
    def setUp(self):
        super().setUp()
        home = {"XDG_DATA_HOME": str(self.directory)}
        command = [TERRANE, "serve", "--grpc=127.0.0.1:0", f"--data={self.directory}/terrane"]
        self.server = self.enterContext(ServerProcess(command, TERRANE_TOKEN=""))
        self.environment = home | {"TERRANE_SERVER": self.server.address}
        self.run_successfully("world", "create", "home", "--recipe=caves", "--seed=42")

    def run_successfully(self, *arguments):
        result = run_cli(*arguments, **self.environment)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def run_json(self, *arguments):
        return json.loads(self.run_successfully(*arguments, "--format=json"))

    def assert_fails(self, code, cause, *arguments):
        result = run_cli(*arguments, **self.environment)
        self.assertEqual((result.returncode, result.stdout), (code, ""), result.stderr)
        self.assertIn(cause, result.stderr)

    def get_area(self, world="home"):
        return self.run_json("get", "--world", world, "--area=-1,4,2,1")

    def list_world_names(self):
        return [world["name"] for world in self.run_json("world", "list")["worlds"]]

    def test_every_read_command_accepts_a_saved_world(self):
        for command in ["info"], ["get"], ["locate", "spawn"], ["verify", "--area=0,0,64,64"]:
            unsaved = self.run_successfully(*command, "--recipe=caves", "--seed=42")
            self.assertEqual(self.run_successfully(*command, "--world=home"), unsaved)
        self.run_successfully("world", "update", "home", "--reveal-seed")
        for command in "render", "export":
            file, outputs = self.directory / command, []
            for world in ["--world=home"], ["--recipe=caves", "--seed=42"]:
                self.run_successfully(command, *world, "--area=0,0,32,32", "-o", file)
                outputs.append(file.read_bytes())
            self.assertEqual(*outputs)

    def test_tiles_by_name_or_id_and_with_an_expectation(self):
        layer = self.run_json("info", "--world=home")["layers"][0]
        name, ids = layer["name"], {tile["name"]: tile["id"] for tile in layer["tiles"]}
        edit = "edit", "--world=home"
        stdout = self.run_successfully(
            *edit, "--tile=-1,4=floor", f"--tile=0,4={name}.{ids['wall']}"
        )
        self.assertEqual(stdout, "revision 1\n")
        self.assert_fails(1, "0,4", *edit, "--tile=-1,4=wall", "--tile=0,4=floor:floor")
        self.assertEqual(self.get_area()["layers"][name], [ids["floor"], ids["wall"]])
        for _ in range(2):
            stdout = self.run_successfully(*edit, "--tile=0,4=floor:wall", "--request-id=once")
            self.assertEqual(stdout, "revision 2\n")
        self.assertEqual(self.get_area()["layers"][name], [ids["floor"]] * 2)
        self.assert_fails(2, 'no tile "cheese"', *edit, "--tile=0,0=cheese")
        self.assert_fails(2, "X,Y=TILE", *edit, "--tile=0,0")
        self.assert_fails(2, "specify --tile", *edit)

    def test_an_object_is_added_changed_and_removed(self):
        edit = "edit", "--world=home"
        (id,) = self.run_json(*edit, "--kind=spawn", "--area=-1,4,1,1")["addedObjects"]
        object_arguments = *edit, "--object", id
        self.run_successfully(
            *object_arguments, "--at=-1,4", "--area=0,4,1,1", "--object-data=gold", "--expect=1"
        )
        self.assertEqual(
            [item["x"] for item in self.get_area()["objects"] if item["id"] == id], [0]
        )
        self.assert_fails(1, "revision", *object_arguments, "--at=0,4", "--remove", "--expect=0")
        self.assert_fails(2, "--at", *object_arguments, "--remove")
        self.run_successfully(*object_arguments, "--at=0,4", "--remove")
        self.assertNotIn(id, [item["id"] for item in self.get_area()["objects"]])

    def test_backup_restore_and_delete(self):
        file = self.directory / "backups/home"
        self.assert_fails(1, "cannot write", "world", "backup", "home", "-o", file)
        file.parent.mkdir()
        self.run_successfully("edit", "--world=home", "--kind=spawn", "--area=0,4,1,1")
        self.run_successfully("world", "backup", "home", "-o", file)
        self.assertEqual(file.stat().st_mode & 0o777, 0o600)
        original_bytes = file.read_bytes()
        self.assert_fails(2, "missing", "world", "backup", "missing", "-o", file)
        self.assertEqual([item.read_bytes() for item in file.parent.iterdir()], [original_bytes])

        self.assertIn("copy", self.run_successfully("world", "restore", "copy", file))
        self.assertEqual(self.get_area("copy"), self.get_area())
        self.assert_fails(1, "home", "world", "restore", "home", file)
        self.assert_fails(2, "cannot read", "world", "restore", "other", file.parent)
        file.write_bytes(original_bytes[:-1])
        self.assert_fails(2, "backup", "world", "restore", "other", file)

        self.assert_fails(2, "--yes", "world", "delete", "copy")
        self.assertEqual(self.list_world_names(), ["copy", "home"])
        self.run_successfully("world", "delete", "copy", "--yes")
        self.assertEqual(self.list_world_names(), ["home"])

    def test_world_is_updated_from_a_recipe_file(self):
        file, text = self.directory / "mine.toml", self.run_successfully("recipes", "caves")
        file.write_text(text)
        self.run_successfully("world", "create", "mine", "--recipe", file)
        color = self.run_json("info", "--world=mine")["layers"][0]["tiles"][0]["color"]
        file.write_text(text.replace(color, "#123456"))
        self.run_successfully("world", "update", "mine", "--recipe", file)
        self.assertIn("#123456", self.run_successfully("info", "--world=mine", "--format=json"))
        self.assert_fails(2, "specify --recipe", "world", "update", "mine")

    def test_player_token_lifecycle(self):
        create = "token", "create", "--world=home"
        reader = "--token=" + self.run_successfully(*create)
        editor = self.run_json(*create, "--role=editor", "--lifetime=15m")
        edit = "edit", "--world=home", "--tile=0,0=wall"
        self.assert_fails(1, "is read-only", *edit, reader)
        self.assert_fails(2, "--token: is empty", *edit, "--token", "")
        self.run_successfully(*edit, "--token", editor["token"])
        self.assertEqual(self.run_json("info", "--world=home", reader)["seed"], "")
        self.run_successfully("world", "update", "home", "--reveal-seed")
        self.assertEqual(self.run_json("info", "--world=home", reader)["seed"], "42")

        self.run_successfully("token", "revoke", "--world=home", editor["tokenId"])
        self.assert_fails(1, "revoked", *edit, "--token", editor["token"])
        self.run_successfully("token", "revoke", "--world=home", "--all")
        self.assert_fails(1, "revoked", "info", "--world=home", reader)
        self.assert_fails(1, "malformed", "info", "--world=home", "--token=pasted\nwith é")
        self.assert_fails(2, "--lifetime", *create, "--lifetime=7")

    def test_revoke_all_prints_a_valid_owners_token_even_if_the_call_fails(self):
        revoke = "token", "revoke", "--world=home", "--all", "--token"
        leaked = self.run_successfully("token", "create", "--world=home", "--role=owner").strip()
        replacement = self.run_successfully(*revoke, leaked).strip()
        self.assert_fails(1, "revoked", "info", "--world=home", "--token", leaked)

        def reset_at_the_revocation(data):
            if re.search(rb"\x18\x01\x22\x1a[0-9a-f]{26}", data):  # `all`, `spared_token_id`.
                proxy.state = "reset"
                return b""
            return data

        with FaultInjectingProxy.for_address(self.server.address) as proxy:
            proxy.transform_request = reset_at_the_revocation
            result = run_cli(*revoke, replacement, "--server", proxy.address)
        self.assertEqual(result.returncode, 1)
        self.assertIn("may have been revoked", result.stderr)
        self.run_successfully(*revoke, result.stdout.strip())
        self.assert_fails(1, "revoked", "info", "--world=home", "--token", replacement)

    def test_world_without_a_spawn_is_rejected_or_gets_another_seed(self):
        create = "world", "create", "--recipe=island", "--set=frequency=0.002"
        self.assert_fails(2, "no spawn: no position satisfies", *create, "a", "--seed=16")
        recipe = self.directory / "coin.toml"
        recipe.write_text(COIN_RECIPE)
        for number in range(12):
            self.run_successfully("world", "create", f"w{number}", "--recipe", recipe)
            self.assertEqual(self.run_json("info", f"--world=w{number}")["noSpawnReason"], "")


if __name__ == "__main__":
    unittest.main()
