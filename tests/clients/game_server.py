"""A server for the clients' tests, which can restart on the same ports."""

import contextlib
import tempfile
from pathlib import Path

from harness import TERRANE, get_admin_flags, get_cli_json, get_cli_output
from server_process import ServerProcess

RECIPES = Path(__file__).parent / "recipes"


class GameServer(contextlib.ExitStack):
    def __init__(self):
        super().__init__()
        self._data = self.enter_context(tempfile.TemporaryDirectory())
        self._running = self.enter_context(contextlib.ExitStack())
        self.address = self.http = "127.0.0.1:0"
        self.start()

    def start(self, *flags):
        flags += f"--grpc={self.address}", f"--http={self.http}", f"--recipes={RECIPES}"
        self.server = self._running.enter_context(
            ServerProcess([TERRANE, "serve", *flags], TERRANE_DATA=self._data)
        )
        self.address, self.http = self.server.address, self.server.http
        self.url = f"http://{self.http}"

    def kill(self):
        self._running.close()

    def run_as_admin(self, *arguments):
        """Runs `terrane` as this server's admin."""
        return get_cli_output(*arguments, *get_admin_flags(self))

    def create_world(self, name, *source):
        """Creates a saved world, and returns an editor token for it."""
        self.run_as_admin("world", "create", name, *source, "--reveal-seed")
        return self.run_as_admin("token", "create", f"--world={name}", "--role=editor").strip()

    def get_expected_chunk(self, x, y, *world):
        """Returns a driver's expected response for chunk `x`,`y`, from `terrane get`."""
        description = get_cli_json("info", *world, *get_admin_flags(self))
        width, height = description["chunkWidth"], description["chunkHeight"]
        area = f"--area={x * width},{y * height},{width},{height}"
        result = get_cli_json("get", *world, area, *get_admin_flags(self))
        return {
            "layers": result["layers"],
            "objects": sorted(str(o["id"]) for o in result["objects"]),
        }
