"""Tests the open-loop scenarios of `terrane load`: players, crowds and a fixed rate."""

import json
import signal
import subprocess
import time
import unittest

from terrane.v1 import saved_world_messages_pb2 as saved

from harness import (
    TERRANE,
    ServerTestCase,
    create_world_stub,
    get_admin_flags,
    get_cli_json,
    start_server,
)
from server_process import ADMIN_TOKEN, get_clean_environment

CROWD = "--scenario=players", "--players=5", "--crowd", "--edit-rate=50"


class ScheduledLoadTest(ServerTestCase):
    def run_load(self, *flags):
        return get_cli_json("load", *get_admin_flags(self.server), *flags)

    def start_load(self, server, *flags):
        command = [TERRANE, "load", *get_admin_flags(server), "--format=json", *flags]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = self.enterContext(subprocess.Popen(command, env=get_clean_environment(), **pipes))
        self.addCleanup(process.kill)
        return process

    def list_saved_worlds(self):
        return list(self.worlds.ListWorlds(saved.ListWorldsRequest()).worlds)

    def test_cold_scenario_rejects_a_saved_world(self):
        flags = "--scenario=cold", "--world=home", *get_admin_flags(self.server)
        self.assert_exits(2, "not a saved world", "load", *flags)

    def test_each_player_crosses_a_chunk_in_four_seconds(self):
        report = self.run_load("--scenario=players", "--players=40", "--seconds=4")
        self.assertEqual((report["joins"], report["errors"]), (40, 0))
        self.assertAlmostEqual(report["calls"], 40, delta=4)
        self.assertAlmostEqual(report["chunks"], 5 * report["calls"], delta=20)

    def test_players_stay_inside_small_worlds(self):
        for recipe in ["island", "runner", "sandbox"]:
            with self.subTest(recipe):
                flags = "--players=30", "--seconds=0.5", f"--recipe={recipe}"
                report = self.run_load("--scenario=players", *flags)
                self.assertEqual((report["joins"], report["errors"]), (30, 0))

    def test_a_crowd_sees_every_edit_and_leaves_no_world(self):
        report = self.run_load(*CROWD, "--seconds=1")
        self.assertEqual((report["edits"], report["errors"]), (50, 0))
        self.assertEqual(self.list_saved_worlds(), [])

    def test_a_crowd_that_edits_finds_a_local_servers_admin_token(self):
        (self.server.data_directory / "admin-token").write_text(ADMIN_TOKEN)
        local = f"--server={self.server.address}", f"--data={self.server.data_directory}"
        self.assertEqual(get_cli_json("load", *local, *CROWD, "--seconds=0.1")["errors"], 0)

    def test_an_interrupted_crowd_leaves_no_world(self):
        load = self.start_load(self.server, *CROWD, "--seconds=60")
        while not any(world.revision for world in self.list_saved_worlds()):
            self.assertIsNone(load.poll())
            time.sleep(0.02)
        load.send_signal(signal.SIGINT)
        self.assertIn("interrupted", load.communicate()[1])
        self.assertEqual((load.returncode, self.list_saved_worlds()), (1, []))

    def run_with_suspension(self, target):
        """Returns the report of 1,500 calls over 3 seconds, with `target` suspended for 2."""
        with start_server() as server:
            load = self.start_load(server, "--scenario=edits", "--rate=500", "--seconds=3")
            worlds = create_world_stub(server)
            while not any(w.revision for w in worlds.ListWorlds(saved.ListWorldsRequest()).worlds):
                self.assertIsNone(load.poll())
                time.sleep(0.02)
            suspended = {"server": server.process, "client": load}[target]
            suspended.send_signal(signal.SIGSTOP)
            time.sleep(2)
            suspended.send_signal(signal.SIGCONT)
            report = json.loads(load.communicate()[0])
        self.assertEqual((report["calls"], report["errors"]), (1500, 0))
        return report

    def test_latency_includes_queueing_while_the_server_is_suspended(self):
        # If latency were measured from the send time, only the 256 calls in flight would be slow.
        self.assertGreater(self.run_with_suspension("server")["p50_ms"], 300)

    def test_client_that_falls_behind_reports_client_bound(self):
        self.assertIs(self.run_with_suspension("client")["client_bound"], True)

    def test_flags_of_another_scenario_are_rejected(self):
        load = "load", *get_admin_flags(self.server)
        self.assert_exits(2, "takes no --rate", *load, "--scenario=players", "--rate=5")
        self.assert_exits(2, "need --scenario players", *load, "--scenario=hot", "--crowd")
        self.assert_exits(2, "requires --crowd", *load, "--scenario=players", "--edit-rate=5")
        self.assert_exits(2, "only a temporary world", *load, *CROWD, "--world=home")


if __name__ == "__main__":
    unittest.main()
