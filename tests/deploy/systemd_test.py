"""The unit, as systemd reads it. It is not started."""

import re
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import TERRANE, TestCase
from settings import assert_variables_are_flags
from tools import run_command

UNIT = Path("deploy/systemd/terrane.service")


@unittest.skipUnless(shutil.which("systemd-analyze"), "SKIPPED: systemd is not installed")
class SystemdTest(TestCase):
    def test_unit_is_valid(self):
        unit = self.directory / UNIT.name
        unit.write_text(UNIT.read_text().replace("ExecStart=terrane", f'ExecStart="{TERRANE}"'))
        # A mistyped setting is only a warning.
        verify = ["systemd-analyze", "verify", "--recursive-errors=no", unit]
        self.assertEqual(subprocess.check_output(verify, stderr=subprocess.STDOUT), b"")

    def test_exposure_score_is_at_most_1_5(self):
        run_command("systemd-analyze", "security", "--offline=yes", "--threshold=15", UNIT)

    def test_environment_variables_are_known_flags(self):
        text = UNIT.read_text() + UNIT.with_suffix(".default").read_text()
        assert_variables_are_flags(re.findall(r"TERRANE_\w+", text))


if __name__ == "__main__":
    unittest.main()
