"""Tests the work budget through the command line and a server."""

import unittest
from pathlib import Path

import grpc

from saved_worlds import SavedWorldTestCase, tile_edit

NESTED_SITES = Path(__file__).parents[1] / "server/generator/nested_sites.toml"
CAUSE = 'chunk 0,0 exceeds the work budget of 250000000 units: stage "d" costs at least'


class WorkBudgetTest(SavedWorldTestCase):
    def test_get_names_the_stage(self):
        self.assert_exits(1, CAUSE, "get", "--recipe", NESTED_SITES, "--seed=1", "--area=0,0,64,64")

    def test_reads_and_edits_of_a_saved_world_fail(self):
        self.server.create_world("costly", recipe_text=NESTED_SITES.read_text(), seed="1")
        with self.assert_rpc_error(grpc.StatusCode.RESOURCE_EXHAUSTED, CAUSE):
            self.server.get_chunk(0, 0, "costly")
        with self.assert_rpc_error(grpc.StatusCode.RESOURCE_EXHAUSTED, CAUSE):
            self.server.edit(tile_edit(0, 0, 1), world="costly")


if __name__ == "__main__":
    unittest.main()
