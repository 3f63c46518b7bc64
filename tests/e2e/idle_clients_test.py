"""Tests clients that keep a connection or a call open while idle."""

import random
import time
import unittest

from access_harness import (
    SOURCE,
    create_world,
    delete_world,
    get_call_status,
    read_final_status,
    start_call,
    yield_then_block,
)
from daemons import wait_until
from harness import ADMIN_TOKEN, TestCase, start_server

ENDLESS_REQUEST = {
    "world": SOURCE,
    "width": 1 << 20,
    "height": 1 << 20,
    "encoding": "ENCODING_NONE",
}


class StallTest(TestCase):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(start_server("--stall-seconds=1"))

    def test_a_call_that_never_sends_its_first_request_is_dropped(self):
        calls = [
            start_call(self.server, None, name, yield_then_block(self))
            for name in ("Watch", "RestoreWorld")
        ]
        for call in calls:
            self.assertEqual(read_final_status(call)[0], "CANCELLED")

    def test_stalled_restores_release_their_quota(self):
        create_world(self.server, "home")
        calls = [
            start_call(
                self.server,
                ADMIN_TOKEN,
                "RestoreWorld",
                yield_then_block(self, {"name": f"copy{n}"}),
            )
            for n in range(8)
        ]
        for call in calls:
            self.assertEqual(read_final_status(call)[0], "CANCELLED")
        self.assertEqual(
            get_call_status(self.server, ADMIN_TOKEN, "BackupWorld", name="home")[0], "OK"
        )

    def test_stalled_reader_is_dropped_and_an_active_one_is_not(self):
        stopped = start_call(self.server, None, "GetChunks", [ENDLESS_REQUEST])
        next(stopped)
        with start_server("--stall-seconds=2") as other:
            reading = start_call(other, None, "GetChunks", [ENDLESS_REQUEST])
            deadline = time.monotonic() + 4
            while time.monotonic() < deadline:
                next(reading)
            reading.cancel()
        in_progress = 'terrane_calls_in_progress{method="GetChunks"}'
        wait_until(lambda: self.server.get_metrics()[in_progress] == 0)
        self.assertEqual(read_final_status(stopped)[0], "CANCELLED")


class PausedBackupTest(TestCase):
    def pause_backup(self, server):
        """Starts a backup that exceeds the transport's buffers, and stops reading it."""
        create_world(server, "home")
        data = random.Random(1).randbytes
        for row in range(40):
            areas = ({"x": 64 * n, "y": 64 * row, "width": 1, "height": 1} for n in range(60))
            objects = [{"kind": "spawn", "area": area, "data": data(8000)} for area in areas]
            edited = get_call_status(
                server, ADMIN_TOKEN, "Edit", world={"name": "home"}, objects=objects
            )
            self.assertEqual(edited, ("OK", ""))
        call = start_call(server, ADMIN_TOKEN, "BackupWorld", [{"name": "home"}])
        next(call)
        return call

    def test_paused_backup_is_dropped(self):
        with start_server("--stall-seconds=1") as server:
            call = self.pause_backup(server)
            time.sleep(4)
            self.assertEqual(read_final_status(call)[0], "CANCELLED")

    def test_paused_backup_ends_when_its_world_is_deleted(self):
        with start_server() as server:
            call = self.pause_backup(server)
            delete_world(server, "home")
            self.assertEqual(read_final_status(call)[0], "NOT_FOUND")


if __name__ == "__main__":
    unittest.main()
