"""Tests that long-running commands show progress only on a terminal."""

import os
import pty
import select
import subprocess
import unittest

from harness import TERRANE, TestCase, run_cli
from locate_test import NO_GOLD_RECIPE
from server_process import get_clean_environment

LARGE = ["--seed=7", "--area=0,0,8192,8192"]


class ProgressTest(TestCase):
    def assert_shows_progress(self, pattern, *arguments):
        master_fd, slave_fd = pty.openpty()
        self.addCleanup(os.close, master_fd)
        self.addCleanup(os.close, slave_fd)
        with subprocess.Popen(
            [TERRANE, *arguments],
            stdout=subprocess.DEVNULL,
            stderr=slave_fd,
            env=get_clean_environment(),
        ) as process:
            readable, _, _ = select.select([master_fd], [], [], 30)
            process.kill()
        self.assertTrue(readable)
        self.assertRegex(os.read(master_fd, 1000).decode(), pattern)

    def test_progress_is_shown_on_a_terminal(self):
        file = ["-o", self.directory / "map"]
        self.assert_shows_progress(r"\] \d+/16384 chunks", "get", *LARGE)
        self.assert_shows_progress(r"\] \d+/16384 chunks", "export", *LARGE, *file)
        self.assert_shows_progress(r"rendering\.\.\. \d", "render", *LARGE, "--zoom=1:2", *file)
        sweep = "--sweep=sea_level=0.3:0.5:0.001"
        self.assert_shows_progress(r"\] \d+/201 images", "render", "--seed=7", sweep, *file)
        recipe = self.directory / "no_gold.toml"
        recipe.write_text(NO_GOLD_RECIPE)
        search = ["--recipe", recipe, "--seed=7", "gold", "--max-distance=10000"]
        self.assert_shows_progress(r"searching\.\.\. \d", "locate", *search)

    def test_progress_is_not_written_to_a_pipe(self):
        result = run_cli(
            "export", "--seed=7", "--area=0,0,4096,2048", "-o", self.directory / "map.tmx"
        )
        self.assertEqual((result.returncode, result.stderr), (0, ""))


if __name__ == "__main__":
    unittest.main()
