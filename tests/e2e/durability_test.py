"""Tests saved worlds under crashes, full disks and corruption."""

import random
import resource
import subprocess
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

import grpc
from terrane.v1 import chunk_pb2

from saved_worlds import BARREL, FLOOR, Code, SavedWorldTestCase, new_object, tile_edit


class Counter:
    """A counter stored in tiles: each edit writes the value's digits to three chunks."""

    DIGITS = 6

    def __init__(self, row):
        self.row = row
        self.acknowledged = 0

    def increment(self, server):
        number = self.acknowledged + 1
        digits = enumerate(map(int, f"{number:0{self.DIGITS}}"))
        tiles = [
            tile_edit(64 * x + index, 64 * self.row, n) for index, n in digits for x in range(3)
        ]
        server.edit(*tiles, request_id=f"{self.row}-{number}")
        self.acknowledged = number

    def run(self, server, incremented):
        try:
            while True:
                self.increment(server)
                incremented.set()
        except grpc.RpcError as error:
            return error.code()

    def read_stored_values(self, server):
        chunks = (server.get_chunk(x, self.row, encoding=chunk_pb2.ENCODING_NONE) for x in range(3))
        return {int("".join(map(str, chunk.tiles[: self.DIGITS]))) for chunk in chunks}


class DurabilityTest(SavedWorldTestCase):
    def test_sigkill_loses_no_acknowledged_edit_and_leaves_no_partial_edit(self):
        rng = random.Random(4)
        counters = [Counter(row) for row in range(4)]
        for counter in counters:
            counter.increment(self.server)
        with ThreadPoolExecutor(len(counters)) as pool:
            for _ in range(200):
                incremented = threading.Event()
                runs = [pool.submit(counter.run, self.server, incremented) for counter in counters]
                self.assertTrue(incremented.wait(60))
                time.sleep(rng.uniform(0, 0.01))
                self.server.process.kill()
                self.assertEqual({run.result() for run in runs}, {Code.UNAVAILABLE})
                self.restart()
                total = 0
                for counter in counters:
                    [number] = counter.read_stored_values(self.server)
                    self.assertIn(number - counter.acknowledged, (0, 1))
                    total += number
                # Each round begins by retrying the unacknowledged edits.
                self.assertEqual(self.server.list_worlds()["home"].revision, total)
        self.assertEqual(self.run_sql("PRAGMA integrity_check"), [("ok",)])

    def edit_until_failure(self, code, cause):
        """Edits until an edit fails, checks that reads still work, and returns that edit."""
        rng = random.Random(5)
        with self.assert_rpc_error(code, cause):
            for x in range(1000):
                unedited = self.server.get_chunk(x, 0)
                edit = {"objects": [new_object(64 * x, 0, data=rng.randbytes(8000))]}
                self.server.edit(**edit, request_id=str(x))
        self.assertEqual(self.server.get_chunk(x, 0), unedited)
        for earlier in range(x):
            cold = self.server.get_chunk(earlier, 0, encoding=chunk_pb2.ENCODING_NONE)
            self.assertEqual(cold.revision, earlier + 1)
        self.assertGreater(x, 3)
        return x, edit

    def assert_resumes(self, x, edit):
        self.assertEqual(self.server.edit(**edit, request_id=str(x)).revision, x + 1)
        self.restart()
        revisions = [self.server.get_chunk(column, 0).revision for column in range(x + 1)]
        self.assertEqual(revisions, list(range(1, x + 2)))

    def test_full_disk_rejects_edits_until_space_is_freed(self):
        self.data = self.directory / "disk"
        self.data.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", self.data]
        if (result := subprocess.run(mount, capture_output=True, text=True)).returncode != 0:
            self.skipTest(f"cannot mount a small tmpfs: {result.stderr}")
        self.addCleanup(subprocess.run, ["umount", "--lazy", self.data], check=True)
        (self.data / "filler").write_bytes(bytes(1 << 20))
        self.restart()
        self.server.create_world()
        failed = self.edit_until_failure(Code.RESOURCE_EXHAUSTED, "disk is full")
        self.restart()
        self.assertEqual(self.server.get_chunk(0, 0).revision, 1)
        (self.data / "filler").unlink()
        self.assert_resumes(*failed)

    def test_write_errors_reject_edits_until_writes_succeed(self):
        _, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.prlimit(self.server.process.pid, resource.RLIMIT_FSIZE, (1 << 20, hard))
        failed = self.edit_until_failure(Code.UNAVAILABLE, "I/O error")
        resource.prlimit(self.server.process.pid, resource.RLIMIT_FSIZE, (hard, hard))
        self.assert_resumes(*failed)

    def test_corrupt_chunk_returns_data_loss_and_is_never_regenerated(self):
        self.server.edit(tile_edit(0, 0, BARREL), tile_edit(64, 0, BARREL))
        self.running.close()
        self.run_sql(
            "UPDATE chunks SET content = (SELECT content FROM chunks WHERE x = 1) WHERE x = 0"
        )
        self.restart()
        for attempt in [
            lambda: self.server.get_chunk(0, 0),
            lambda: list(self.server.call_chunk_service("GetChunks", x=-1, width=3, height=1)),
            lambda: self.server.call_chunk_service("RenderMap", area={"width": 9, "height": 9}),
            lambda: self.server.call_chunk_service("Locate", kind="chest", origin={}),
            lambda: self.server.edit(tile_edit(64, 0, FLOOR), tile_edit(1, 1, FLOOR)),
            self.server.backup_world,
        ]:
            with self.assert_rpc_error(Code.DATA_LOSS, "chunk 0,0 is corrupt"):
                attempt()
        self.assertEqual(self.server.edit(tile_edit(64, 0, FLOOR, expect=BARREL)).revision, 2)

    def test_missing_chunk_returns_data_loss_and_its_world_can_be_deleted(self):
        self.server.edit(tile_edit(0, 0, BARREL))
        self.run_sql("DELETE FROM chunks")
        with self.assert_rpc_error(Code.DATA_LOSS, "chunk 0,0"):
            self.server.get_chunk(0, 0)
        with self.assert_rpc_error(Code.DATA_LOSS, "chunk 0,0"):
            self.server.edit(tile_edit(1, 1, FLOOR))
        self.restart()
        for attempt in (lambda: self.server.get_chunk(0, 0), self.server.backup_world):
            with self.assert_rpc_error(Code.DATA_LOSS, "missing or misplaced"):
                attempt()
        self.server.call_world_service("DeleteWorld", name="home")
        self.assertEqual(self.server.list_worlds(), {})

    def test_second_server_on_the_data_directory_is_rejected(self):
        cause = f"another server is using the data directory {self.data}"
        self.assert_exits(1, cause, "serve", "--grpc=127.0.0.1:0", "--data", self.data)
        self.assertEqual(self.server.edit(tile_edit(0, 0, BARREL)).revision, 1)


if __name__ == "__main__":
    unittest.main()
