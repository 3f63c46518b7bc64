"""A game fetches the last commit and builds the libraries. Too slow for every run."""

import unittest
from pathlib import Path

from games import GameTestCase
from tools import run_command


class FetchContentTest(GameTestCase):
    def configure_from_git(self, components):
        commit = run_command("git", "rev-parse", "HEAD").strip()
        self.configure_game(components, f"-DREPOSITORY={Path.cwd().as_uri()}", f"-DCOMMIT={commit}")

    def test_the_generator_alone_and_then_both_libraries(self):
        # In one build directory, so that the generator is compiled once.
        for components in [["generator"], ["generator", "client"]]:
            self.configure_from_git(components)
            self.assert_game_prints_the_tiles(components)


if __name__ == "__main__":
    unittest.main()
