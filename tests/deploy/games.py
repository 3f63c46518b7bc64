"""Builds tests/deploy/game, a separate project that links our libraries."""

import json
from pathlib import Path

from harness import TestCase, get_cli_json, start_server
from tools import run_command

# CMake then fails if anything asks for one of these.
PROGRAM_ONLY = ["Boost", "SQLite3", "spdlog", "CLI11", "GTest", "benchmark"]
CLIENT_ONLY = ["gRPC", "Protobuf"]


class GameTestCase(TestCase):
    def configure_game(self, components, *flags):
        absent = dict.fromkeys(PROGRAM_ONLY, True) | dict.fromkeys(
            CLIENT_ONLY, "client" not in components
        )
        self.game = self.directory / "game"
        run_command(
            *("cmake", "-GNinja", "-S", Path(__file__).parent / "game", "-B", self.game),
            *("-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", f"-DPARTS={';'.join(components)}", *flags),
            *(f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}={value}" for name, value in absent.items()),
        )
        commands = json.loads((self.game / "compile_commands.json").read_text())
        for component in components:
            [game_command] = [
                command for command in commands if command["file"].endswith(f"/game/{component}.cc")
            ]
            self.assertNotRegex(
                game_command["command"], r" -(W|f|DHWY)", "our flags leak into the game"
            )

    def assert_game_prints_the_tiles(self, components):
        run_command("cmake", "--build", self.game, "--parallel", 2)
        expected = get_cli_json("get", "--seed=42", "--area=0,0,64,64")["layers"]["ground"]
        with start_server() as server:
            for component in components:
                stdout = run_command(self.game / component, server.address, timeout=120)
                self.assertEqual(list(map(int, stdout.split())), expected)
