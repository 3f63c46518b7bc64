"""client/python/example.py, run as docs/python.md says."""

import os
import re
import signal
import subprocess
import sys
import unittest
from pathlib import Path

from daemons import wait_until
from game_server import GameServer
from harness import TestCase, output
from relay import Relay

ROOT = Path.cwd()


class PythonTest(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(GameServer())

    def start(self, *flags):
        """With stubs that the manual's own command has made."""
        manual = (ROOT / "docs/python.md").read_text()
        (self.folder / "proto").symlink_to(ROOT / "proto")
        command = re.search(r"^mkdir.*?\*\.proto$", manual, re.M | re.S)[0]
        subprocess.run(["bash", "-ec", command], cwd=self.folder, check=True)
        example = subprocess.Popen(
            [sys.executable, "client/python/example.py", f"--server={self.server.address}", *flags],
            env=os.environ | {"PYTHONPATH": str(self.folder / "build/stubs")},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.enterContext(example)
        self.addCleanup(example.kill)
        return example

    def test_it_prints_the_chunk_at_the_spawn(self):
        printed, _ = self.start("--recipe=runner", "--seed=1").communicate(timeout=60)
        rows = output("get", "--recipe=runner", "--seed=1", "--area=0,0,64,3")
        self.assertEqual(printed, rows.replace("@", "$") + "\n")

    def test_it_prints_an_edit_that_a_silent_connection_has_swallowed(self):
        token = self.server.create("track", "--recipe=runner", "--seed=1")
        relay = self.enterContext(Relay.to(self.server.address))
        example = self.start("--world=track", f"--token={token}", f"--server={relay.address}")
        before = [example.stdout.readline() for _ in range(4)]
        relay.state = "silent"
        self.server.command("edit", "--world=track", "--tile=2,0=pillar")
        wait_until(lambda: relay.has_silenced)
        relay.state = "open"
        after = [example.stdout.readline() for _ in range(4)]
        self.assertEqual(after, ["oo#" + before[0][3:], *before[1:]])
        example.send_signal(signal.SIGINT)
        self.assertEqual(example.communicate(timeout=60), ("", ""))

    def test_a_refusal_is_one_line(self):
        _, error = self.start("--recipe=iland", "--seed=1").communicate(timeout=60)
        self.assertRegex(error, r"\ANOT_FOUND: .*iland.*\n\Z")


if __name__ == "__main__":
    unittest.main(verbosity=2)
