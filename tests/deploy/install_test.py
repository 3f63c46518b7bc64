"""`cmake --install` and the Debian packages, used from outside the checkout."""

import os
import re
import unittest
from http.client import HTTPConnection
from pathlib import Path

from games import GameTestCase
from harness import TERRANE, get_cli_json, get_cli_output, start_server
from server_process import ServerProcess
from tools import run_command

BUILD = Path(TERRANE).parent


class InstallTest(GameTestCase):
    def install_to_prefix(self):
        prefix = self.directory / "prefix"
        run_command("cmake", "--install", BUILD, "--prefix", self.directory / "first")
        # The installation must be relocatable.
        return (self.directory / "first").rename(prefix)

    def assert_serves_the_viewer(self, program):
        command = ["env", "-C", self.directory, program, "serve", "--grpc=127.0.0.1:0"]
        with ServerProcess(command) as server:
            self.assertEqual(get_cli_output("health", f"--server={server.address}"), "serving\n")
            connection = HTTPConnection(server.http, timeout=60)
            self.addCleanup(connection.close)
            connection.request("GET", "/")
            script = re.search(
                r'<script[^>]* src="(.*?)"', connection.getresponse().read().decode()
            )
            connection.request("GET", f"/{script[1]}")
            self.assertTrue(b"renderMap" in connection.getresponse().read())

    def assert_loads_the_private_runtime(self, prefix):
        program = prefix / "bin/terrane"
        rpaths = re.findall(r"r(?:un)?path: \[(.*)\]", run_command("readelf", "-d", program))
        self.assertEqual(rpaths, ["$ORIGIN/../lib/terrane"])
        # Rewriting the rpath must leave every symbol name intact.
        run_command("env", "LD_BIND_NOW=1", program, "--version")
        loaded = re.search(r"libstdc\+\+\.so\.6 => (\S+)", run_command("ldd", program))[1]
        self.assertTrue(Path(loaded).samefile(prefix / "lib/terrane/libstdc++.so.6"))

    def test_the_installed_program_serves(self):
        prefix = self.install_to_prefix()
        self.assert_loads_the_private_runtime(prefix)
        self.assert_serves_the_viewer(prefix / "bin/terrane")

    def test_only_public_headers_are_installed(self):
        include = self.install_to_prefix() / "include/terrane"
        self.assertTrue((include / "server/recipes/presets.h").exists())
        self.assertTrue((include / "client/cpp/live_world.h").exists())
        for internal in ["server/generator/stages", "server/service", "common/file_io.h"]:
            self.assertFalse((include / internal).exists(), internal)

    def test_a_game_links_both_libraries(self):
        prefix = self.install_to_prefix()
        self.assertEqual(os.listdir(prefix / "include"), ["terrane"])
        for file in prefix.rglob("*.cmake"):
            self.assertNotIn(str(Path.cwd()), file.read_text())
        self.configure_game(["generator", "client"], f"-DCMAKE_PREFIX_PATH={prefix}")
        self.assert_game_prints_the_tiles(["generator", "client"])

    def test_the_manuals_game_prints_the_ground(self):
        manual = Path("docs/client.md").read_text()
        project, source = re.findall(r"```(?:cmake|cpp)\n(.*?)```", manual, re.S)[:2]
        (self.directory / "CMakeLists.txt").write_text(project)
        build, prefix = self.directory / "build", f"-DCMAKE_PREFIX_PATH={self.install_to_prefix()}"
        with start_server() as server:
            (self.directory / "game.cc").write_text(
                source.replace("127.0.0.1:50051", server.address)
            )
            run_command("cmake", "-GNinja", "-S", self.directory, "-B", build, prefix)
            run_command("cmake", "--build", build)
            rows = run_command(build / "game", timeout=120).splitlines()
        world = get_cli_json("info", "--seed=42")
        glyphs = {tile["id"]: tile["glyph"] for tile in world["layers"][0]["tiles"]}
        area = f"--area={world['spawn']['x'] - 30},{world['spawn']['y'] - 10},60,20"
        ground = get_cli_json("get", "--seed=42", area)["layers"]["ground"]
        self.assertEqual("".join(rows), "".join(map(glyphs.get, ground)))

    def test_the_generator_needs_no_grpc(self):
        self.configure_game(["generator"], f"-DCMAKE_PREFIX_PATH={self.install_to_prefix()}")
        self.assert_game_prints_the_tiles(["generator"])

    def test_an_unknown_component_is_named(self):
        with self.assertRaisesRegex(AssertionError, 'no component "server"'):
            self.configure_game(["server"], f"-DCMAKE_PREFIX_PATH={self.install_to_prefix()}")

    def test_as_a_sub_project_it_has_only_the_libraries(self):
        self.configure_game(
            ["generator", "client"],
            *("-DREPOSITORY=unused", f"-DFETCHCONTENT_SOURCE_DIR_TERRANE={Path.cwd()}"),
        )
        steps = run_command("ninja", "-C", self.game, "-t", "commands")
        self.assertEqual(
            set(re.findall(r"libterrane_(\w+)\.a", steps)),
            {
                "common",
                "base",
                "grid",
                "formula",
                "graph",
                "compiler",
                "stages",
                "recipes",
                "messages",
                "stubs",
                "client",
            },
        )
        self.assertNotRegex((self.game / "CMakeCache.txt").read_text(), r"(?m)^(NODE|NPM|libpq)")
        run_command("cmake", "--install", self.game, "--prefix", self.directory / "nothing")
        self.assertFalse((self.directory / "nothing").exists())

    def test_the_debian_packages(self):
        run_command("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.directory)
        [server], [libraries] = (
            self.directory.glob("terrane_*.deb"),
            self.directory.glob("lib*.deb"),
        )
        depends = run_command("dpkg-deb", "--field", server, "Depends")
        for library in ["libgrpc++", "libpq5", "libsqlite3", "libprometheus-cpp-core"]:
            self.assertIn(library, depends)
        self.assertIn(
            "/usr/include/terrane/server/", run_command("dpkg-deb", "--contents", libraries)
        )

        root = self.directory / "root"
        run_command("dpkg-deb", "--raw-extract", server, root)
        notices = root / "usr/share/terrane/notices"
        files = {file for file in root.glob("[eu]*/**/*") if file.is_file()}
        self.assertEqual(
            {str(file.relative_to(root)) for file in files if file.parent != notices},
            {
                "usr/bin/terrane",
                "usr/lib/terrane/libgcc_s.so.1",
                "usr/lib/terrane/libstdc++.so.6",
                "usr/lib/systemd/system/terrane.service",
                "etc/default/terrane",
            },
        )
        self.assertIn("RUNTIME LIBRARY EXCEPTION", (notices / "gcc-runtime.txt").read_text())
        self.assertIn("BSD", (notices / "libzstd-dev.txt").read_text())
        self.assertIn("leaflet", (notices / "viewer.txt").read_text())
        self.assert_loads_the_private_runtime(root / "usr")
        self.assertEqual((root / "etc/default/terrane").stat().st_mode & 0o777, 0o600)
        self.assertEqual((root / "DEBIAN/conffiles").read_text(), "/etc/default/terrane\n")
        self.assert_serves_the_viewer(root / "usr/bin/terrane")


if __name__ == "__main__":
    unittest.main()
