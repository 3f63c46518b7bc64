"""The addon and its demos, in a real Godot. The cases are in godot/*_cases.gd."""

import re
import signal
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

from game_server import GameServer
from godot_project import GodotProject
from harness import TestCase, get_cli_output

SCRIPTS = Path(__file__).parent / "godot"


class GodotTest(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.project = GodotProject(Path(cls.enterClassContext(tempfile.TemporaryDirectory())))
        docs_text = Path("docs/godot.md").read_text()
        camera, game = re.findall(r"```gdscript\n(.*?)```", docs_text, re.S)
        (cls.project.path / "docs_camera.gd").write_text(camera)
        (cls.project.path / "docs_example.gd").write_text(game)
        cls.server = cls.enterClassContext(GameServer())

    def run_case(self, script, case):
        """Runs `case` with a new saved sandbox world, and returns its output."""
        self.world = case[:60]
        token = self.server.create_world(self.world, "--recipe=sandbox", "--seed=9")
        options = {"case": case, "server": self.server.url, "world": self.world, "token": token}
        # --fixed-fps makes the demos run faster than real time.
        flags = ["--headless", *(["--fixed-fps", "60"] if script == "demo_cases" else [])]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        stdout = ""
        with subprocess.Popen(
            self.project.build_command(script, *flags, **options), **pipes
        ) as godot:
            kill_timer = threading.Timer(180, godot.kill)
            kill_timer.start()
            try:
                for line in map(bytes.decode, godot.stdout):
                    stdout += line
                    if line.startswith("server_action "):
                        self.perform_server_action(*line.split()[1:])
                        godot.stdin.write(b"done\n")
                        godot.stdin.flush()
            finally:
                kill_timer.cancel()
                godot.kill()
        self.assertTrue("finished" in stdout and "ERROR" not in stdout, stdout)
        return stdout

    def perform_server_action(self, action, *flags):
        if action in ("kill", "start"):
            getattr(self.server, action)()
        elif action in ("suspend", "resume"):
            signal_number = signal.SIGSTOP if action == "suspend" else signal.SIGCONT
            self.server.server.process.send_signal(signal_number)
        elif action == "edit":
            self.server.run_as_admin("edit", f"--world={self.world}", *flags)
        elif action == "delete":
            self.server.run_as_admin("world", "delete", self.world, "--yes")
        else:
            updated = self.directory / "sandbox.toml"
            ruby = 'tiles.ruby = { id = 300, color = "#ff0044" }\ntiles.air ='
            updated.write_text(get_cli_output("recipes", "sandbox").replace("tiles.air =", ruby))
            self.server.run_as_admin("world", "update", self.world, f"--recipe={updated}")

    def run_lint(self):
        command = self.project.build_command("lint", "--headless")
        return subprocess.run(command, capture_output=True, text=True, timeout=120)

    def test_every_script_compiles_with_warnings_as_errors(self):
        result = self.run_lint()
        self.assertEqual(result.stderr, "")
        self.assertIn(f"compiled {len([*self.project.path.rglob('*.gd')])} ", result.stdout)

    def test_lint_covers_the_addon(self):
        untyped_script = self.project.path / "addons/terrane/untyped.gd"
        self.addCleanup(untyped_script.unlink)
        untyped_script.write_text("extends Node\nvar loose = 1\n")
        self.assertIn('"loose" has no static type', self.run_lint().stderr)

    def test_each_outage_warns_once(self):
        stdout = self.run_case("network_cases", "each_outage_warns_once")
        self.assertEqual(stdout.count("(unavailable); retrying"), 2)

    def test_world_under_the_followed_node_warns(self):
        stdout = self.run_case("drawing_cases", "world_under_the_followed_node_warns")
        self.assertIn('"World" is a descendant of "Camera" and moves with it', stdout)

    def test_unmapped_names_warn(self):
        stdout = self.run_case("drawing_cases", "unmapped_names_warn")
        self.assertEqual(
            stdout.count('of "Things" has no tile whose "terrane" data is: bush, gem\n'), 1
        )
        self.assertIn('"Roof" matches none of the layer names ["ground", "things", "sky"]', stdout)


def add_case(script, case):
    def test(self):
        self.run_case(script, case)

    if not hasattr(GodotTest, f"test_{case}"):
        setattr(GodotTest, f"test_{case}", test)


for file in SCRIPTS.glob("*_cases.gd"):
    for name in re.findall(r"^func ([a-z]\w+)\(\)", file.read_text(), re.M):
        add_case(file.stem, name)

if __name__ == "__main__":
    unittest.main(verbosity=2)
