"""Tests that seed codes from `terrane info` round-trip through the other commands."""

import re
import unittest

from harness import ServerTestCase, get_cli_json, get_cli_output

CUSTOM_FLAGS = ["--seed=Ünder hill", "--set=sea_level=0.37", "--set=width=96"]


class SeedCodeTest(ServerTestCase):
    def get_code(self, *world):
        return re.search(r"^code +(\S+)$", get_cli_output("info", *world), re.MULTILINE)[1]

    def test_code_is_case_insensitive_and_reproduces_the_tiles(self):
        presets = ["overworld", "caves", "dungeon", "sandbox", "runner"]
        worlds = [["--recipe", name, "--seed=-5"] for name in presets]
        for world in [*worlds, ["--recipe=island", *CUSTOM_FLAGS]]:
            with self.subTest(world):
                code, expected = self.get_code(*world), get_cli_json("get", *world)
                self.assertEqual(get_cli_json("get", "--code", code.upper()), expected)
                remote = ["--code", code.lower(), "--server", self.server.address]
                self.assertEqual(get_cli_json("get", *remote), expected)
                self.assertEqual(self.get_code(*remote), code)

    def test_custom_recipe_is_found_by_directory_or_file_until_it_changes(self):
        file = self.directory / "My Atoll-2.toml"
        text = get_cli_output("recipes", "island")
        file.write_text(text)
        code = self.get_code("--recipe", file, *CUSTOM_FLAGS).swapcase()
        expected = get_cli_output("get", "--recipe", file, *CUSTOM_FLAGS)
        recipe_flag_sets = [["--recipes", self.directory], ["--recipe", file]]
        self.assert_exits(2, 'unknown recipe "my_atoll-2"', "get", "--code", code)
        file.write_text("# Comments change nothing.\n" + text)
        for recipe_flags in recipe_flag_sets:
            self.assertEqual(get_cli_output("get", "--code", code, *recipe_flags), expected)
        file.write_text(text.replace("default = 0.45", "default = 0.46"))
        for recipe_flags in recipe_flag_sets:
            self.assert_exits(
                1, "has changed since this code", "get", "--code", code, *recipe_flags
            )

    def test_mistyped_code_is_detected(self):
        code = self.get_code("--recipe=island", *CUSTOM_FLAGS)
        wrong_digit = code[:10] + ("3" if code[10] == "2" else "2") + code[11:]
        for typo in [wrong_digit, code[:-1], code + "0", "islnad" + code[6:], "island"]:
            with self.subTest(typo):
                self.assert_exits(2, "mistyped", "get", "--code", typo)


if __name__ == "__main__":
    unittest.main()
