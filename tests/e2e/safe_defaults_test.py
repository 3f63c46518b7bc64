"""Tests that commands and replies lose and leak nothing under their defaults."""

import json
import shutil
import unittest
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import grpc
from PIL import Image

from access_harness import create_world
from harness import (
    ADMIN_TOKEN,
    TERRANE,
    ServerProcess,
    TestCase,
    get_admin_flags,
    get_cli_json,
    get_cli_output,
    run_cli,
    start_server,
)
from http_harness import get_method_path, post_json, send_request

SMALL_AREA = "--area=0,0,8,8"


def paint_image(file):
    with Image.open(file) as image:
        image.convert("RGBA").point(lambda value: 255 - value).save(file)
    return file.read_bytes()


class OutputFilesTest(TestCase):
    def setUp(self):
        super().setUp()
        self.map, self.tileset = self.directory / "m.tmx", self.directory / "m.tileset.png"
        self.export = ["export", SMALL_AREA, "-o", self.map]

    def test_export_replaces_its_own_tileset_but_never_a_painted_one(self):
        get_cli_output(*self.export, "--seed=1", "--recipe=caves")
        caves_tileset = self.tileset.read_bytes()
        get_cli_output(*self.export, "--seed=1")
        self.assertNotEqual(self.tileset.read_bytes(), caves_tileset)

        painted = paint_image(self.tileset)
        for seed in "second", "third":
            result = run_cli(*self.export, f"--seed={seed}")
            self.assertEqual(result.returncode, 0)
            self.assertIn("kept", result.stderr)
            self.assertIn(seed, self.map.read_text())
        for flag in "--recipe=caves", "--tile-size=8":
            self.assert_exits(1, "m.tileset.png exists", *self.export, "--seed=1", flag)
        self.assertIn("third", self.map.read_text())
        self.assertEqual(self.tileset.read_bytes(), painted)

    def test_sweep_replaces_only_what_it_wrote(self):
        sweep = [
            "render",
            SMALL_AREA,
            "--sweep=sea_level=0.3:0.4:0.1",
            "-o",
            self.directory / "s.png",
        ]
        sheet, image = self.directory / "s.html", self.directory / "s-sea_level-0.4.png"
        for seed in "1", "2":
            get_cli_output(*sweep, "--seed", seed)
        painted = paint_image(image)
        self.assert_exits(1, image.name, *sweep, "--seed=2")
        self.assertEqual(image.read_bytes(), painted)
        image.unlink()
        sheet.write_text(sheet.read_text().replace("seed 2", "my favorite"))
        self.assert_exits(1, sheet.name, *sweep, "--seed=2")
        self.assertIn("my favorite", sheet.read_text())

    def test_an_extension_of_another_format_is_an_error(self):
        for command, name, cause in ("export", "m.json", ".tmx"), ("render", "m.jpg", ".png"):
            self.assert_exits(2, cause, command, "--seed=1", "-o", self.directory / name)
        self.assertEqual(list(self.directory.iterdir()), [])
        get_cli_output("render", "--seed=1", SMALL_AREA, "-o", self.directory / "M.PNG")

    def test_export_omits_a_hidden_seed(self):
        with start_server() as server:
            for name, revealed in ("hidden", False), ("revealed", True):
                create_world(server, name, reveal_seed=revealed)
                flags = [f"--world={name}", *get_admin_flags(server)]
                info = get_cli_json("info", *flags)
                get_cli_output(*self.export, *flags)
                for secret in info["seed"], info["code"]:
                    self.assertEqual(secret in self.map.read_text(), revealed)


class ArgumentsTest(TestCase):
    def test_an_empty_value_never_takes_the_next_flag(self):
        with start_server() as server:
            flags = get_admin_flags(server)
            get_cli_output("world", "create", "a", "--seed=", "--reveal-seed", *flags)
            world = get_cli_json("info", "--world=a", *flags)
            self.assertRegex(world["seed"], r"^\d+$")
            self.assertTrue(server.call("WorldService/ListWorlds", {})["worlds"][0]["revealSeed"])
            arguments = "world", "create", "b", "--seed", "--reveal-seed", *flags
            self.assert_exits(2, "--seed: needs a value", *arguments)

    def test_a_seed_code_is_not_a_seed(self):
        seed = "--seed=" + get_cli_json("info", "--recipe=island", "--seed=1")["code"].upper()
        with start_server() as server:
            for command in (
                ["info"],
                ["locate", "spawn"],
                ["load", "--scenario=hot"],
                ["world", "create", "a"],
            ):
                self.assert_exits(2, "is a seed code", *command, seed, *get_admin_flags(server))
        for text in "island-hopping", "-5", "2027-01-08":
            self.assertEqual(get_cli_json("info", f"--seed={text}")["seed"], text)


class AdminTokenTest(TestCase):
    def record_authorization(self, address, *arguments):
        """Runs a command against an impostor at `address`, and returns the tokens that it got."""
        tokens = []

        class Impostor(grpc.GenericRpcHandler):
            def service(self, call):
                tokens.append(dict(call.invocation_metadata).get("authorization"))

        impostor = grpc.server(ThreadPoolExecutor(1), [Impostor()])
        port = impostor.add_insecure_port(address)
        impostor.start()
        self.addCleanup(impostor.stop, None)
        run_cli(*arguments, f"--server={address.split(':')[0]}:{port}")
        return tokens

    def test_the_admin_token_goes_only_to_the_server_of_its_data_directory(self):
        command = [TERRANE, "serve", "--grpc=127.0.0.1:0", f"--data={self.directory}"]
        list_worlds = "world", "list", f"--data={self.directory}"
        with ServerProcess(command, TERRANE_TOKEN="") as server:
            port = server.address.split(":")[1]
            for host in "127.0.0.1", "localhost":
                get_cli_output(*list_worlds, f"--server={host}:{port}")
            for address in "127.0.0.1:0", f"127.0.0.2:{port}":
                self.assertEqual(self.record_authorization(address, *list_worlds), [None])
        # The server was killed, so its record remains.
        self.assertEqual(self.record_authorization(server.address, *list_worlds), [None])


class RepliesTest(TestCase):
    def test_only_the_admin_gets_the_text_of_an_operators_recipe(self):
        for name in "mine", "island":
            shutil.copy("examples/sky_islands.toml", self.directory / f"{name}.toml")
        with start_server("--recipes", self.directory) as server:
            for name, token, has_text in [
                ("mine", None, False),
                ("island", None, False),
                ("mine", f"Bearer {ADMIN_TOKEN}", True),
                ("caves", None, True),
            ]:
                reply = post_json(server, "ListRecipes", {"name": name}, authorization=token)[1]
                self.assertEqual(bool(reply["recipes"][0].get("text")), has_text, name)
            self.assert_exits(1, "admin token", "recipes", "mine", f"--server={server.address}")
            self.assertIn("[[stage]]", get_cli_output("recipes", "mine", *get_admin_flags(server)))

    def test_the_etag_of_a_description_is_stable_across_calls_and_servers(self):
        settings = {"width": "96", "height": "80", "sea_level": "0.4"}
        request = json.dumps({"world": {"recipe": "island", "seed": "1", "settings": settings}})
        path = f"{get_method_path('DescribeWorld')}?encoding=json&message={quote(request)}"
        tags = set()
        for _ in range(2):
            with start_server() as server:
                tags |= {send_request(server, "GET", path).getheader("etag") for _ in range(20)}
        self.assertEqual(len(tags), 1)
        self.assertNotIn(None, tags)


if __name__ == "__main__":
    unittest.main()
