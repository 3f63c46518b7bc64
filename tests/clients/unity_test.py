"""Tests the Unity package under Mono."""

import json
import re
import socket
import subprocess
import unittest
from pathlib import Path

import mono
from game_server import GameServer
from harness import TestCase, get_cli_json


class UnityTest(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(GameServer())

    def build_and_run(self, sources, *arguments):
        command = [*mono.build(self.directory, mono.PROGRAMS / "Program.cs", *sources), *arguments]
        return subprocess.check_output(command, text=True, timeout=120).splitlines()

    def test_the_sample_places_a_prefab_for_each_obstacle_near_the_player(self):
        sources = (
            *mono.PACKAGE.glob("Samples~/Runner/*.cs"),
            mono.PROGRAMS / "UnityEngine.cs",
            mono.PROGRAMS / "PlayRunner.cs",
        )
        track = get_cli_json("get", "--recipe=runner", "--seed=1", "--area=256,0,256,3")
        names = [None, "pillar", "Cube#e8554e", "hanging", "breakable"]
        expected = [
            f"{names[tile]} {2 * (cell // 256 - 1)} {2 * (256 + cell % 256)}"
            for cell, tile in enumerate(track["layers"]["obstacles"])
            if tile
        ]
        self.assertGreater(len(expected), 100)
        self.assertCountEqual(self.build_and_run(sources, self.server.url), expected)

    def test_objects_settings_and_failures(self):
        token = self.server.create_world("home", "--recipe=sandbox")
        unlistening_socket = self.enterContext(socket.socket())
        unlistening_socket.bind(("127.0.0.1", 0))
        unreachable_address = f"127.0.0.1:{unlistening_socket.getsockname()[1]}"
        self.assertEqual(
            self.build_and_run(
                [mono.PROGRAMS / "Checks.cs"], self.server.url, token, unreachable_address
            ),
            ["chest -1,3 2x1 00-FF", "unchanged True", "aborted", "data 7", "removed True"]
            + ["#f5641e False 10", "lanes 5", "unauthenticated", "unavailable", "cancelled"]
            + ["parsed 0"],
        )

    def test_documented_example(self):
        token = self.server.create_world("mine", "--recipe=sandbox", "--seed=1")
        example = re.search(r"```csharp\n(.*?)```", Path("docs/unity.md").read_text(), re.S)[1]
        source = self.directory / "Example.cs"
        source.write_text(
            "using Terrane; static class Example {"
            "static void Main(string[] arguments) =>"
            " Program.ExitAfter(Run(arguments[0], arguments[1]));"
            "static async System.Threading.Tasks.Task Run(string server, string token) {"
            f"{example} System.Console.WriteLine(chunk.GetTile(ground, x, y).Name); }} }}"
        )
        self.assertEqual(self.build_and_run([source], self.server.url, token), ["air"])

    def test_every_file_has_a_meta_file_with_a_unique_guid(self):
        """Unity ignores any file of an installed package that has no .meta file."""
        manifest = json.loads((mono.PACKAGE / "package.json").read_text())
        sample = mono.PACKAGE / manifest["samples"][0]["path"]
        entries = {*mono.PACKAGE.rglob("*")} - {sample, sample.parent}
        metas = {entry for entry in entries if entry.suffix == ".meta"}
        self.assertEqual({meta.with_suffix("") for meta in metas}, entries - metas)
        guids = {re.search(r"^guid: (\w{32})$", meta.read_text(), re.M)[1] for meta in metas}
        self.assertEqual(len(guids), len(metas))


if __name__ == "__main__":
    unittest.main(verbosity=2)
