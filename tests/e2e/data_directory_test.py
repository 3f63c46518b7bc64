"""Tests the files of a data directory: their modes, their loss, and a full disk."""

import gzip
import random
import stat
import subprocess
import unittest
from pathlib import Path

from access_harness import create_token, get_chunk_status, revoke_tokens
from daemons import wait_until
from harness import run_cli
from saved_worlds import BARREL, Code, SavedWorldTestCase, new_object, tile_edit
from server_process import ADMIN_TOKEN

DATABASE, LOG = "worlds.sqlite", "worlds.sqlite-wal"


class DataDirectoryTest(SavedWorldTestCase):
    def use_released_directory(self):
        """Switches to a directory as version 0.1.0 left it."""
        self.running.close()
        self.data = self.directory / "released"
        self.data.mkdir()
        database = Path(__file__).parent / "stored/v1.sqlite.gz"
        (self.data / DATABASE).write_bytes(gzip.decompress(database.read_bytes()))
        (self.data / "lock").touch()
        (self.data / "admin-token").write_text(ADMIN_TOKEN)

    def read_database_files(self):
        files = (self.data / name for name in (DATABASE, LOG))
        return {file: file.read_bytes() for file in files if file.exists()}

    def assert_start_fails(self, *causes):
        before = self.read_database_files()
        for _ in range(2):
            result = run_cli("serve", "--grpc=127.0.0.1:0", "--data", self.data)
            self.assertEqual(result.returncode, 1, result.stderr)
            for cause in causes:
                self.assertIn(cause, result.stderr)
        self.assertLessEqual(before.items(), self.read_database_files().items())

    def test_files_are_private_in_an_existing_directory(self):
        def get_modes():
            return {stat.S_IMODE(file.stat().st_mode) for file in self.data.iterdir()}

        self.data = self.directory / "existing"
        self.data.mkdir(0o755)
        self.restart()
        self.server.create_world()
        self.assertEqual(get_modes(), {0o600})
        self.running.close()
        for name in DATABASE, LOG, "worlds.sqlite-shm":
            (self.data / name).chmod(0o644)
        self.restart()
        self.assertEqual(get_modes(), {0o600})

    def test_lost_commits_prevent_startup_until_the_loss_is_accepted(self):
        for x in range(20):
            self.server.edit(tile_edit(x, 0, BARREL))
        self.running.close()
        log = (self.data / LOG).read_bytes()
        offset = len(log) * 3 // 4
        for corrupt_log in log[:-1], log[:offset] + bytes([log[offset] ^ 1]) + log[offset + 1 :]:
            (self.data / LOG).write_bytes(corrupt_log)
            self.assert_start_fails("commits are lost", f"write 0 to {self.data}/commit-count")
        # Version 0.1.0 leaves no count.
        (self.data / "commit-count").unlink()
        self.assert_start_fails("has a corrupt frame", "write 0 to")
        (self.data / "commit-count").write_text("0\n")
        self.restart()
        self.assertIn(self.server.list_worlds()["home"].revision, range(1, 20))

    def test_torn_last_transaction_of_version_0_1_0_is_accepted(self):
        for x in range(3):
            self.server.edit(tile_edit(x, 0, BARREL), request_id=str(x))
        self.running.close()
        (self.data / "commit-count").unlink()
        log = bytearray((self.data / LOG).read_bytes())
        log[-5000] ^= 1  # In the frame before the commit frame.
        (self.data / LOG).write_bytes(log)
        self.restart()
        self.assertEqual(self.server.list_worlds()["home"].revision, 2)

    def test_missing_log_prevents_startup(self):
        self.running.close()
        (self.data / LOG).unlink()
        self.assert_start_fails("commits are lost", LOG)

    def test_stale_or_unwritten_commit_count_after_a_power_loss_is_accepted(self):
        stale = (self.data / "commit-count").read_bytes()
        for revision, content in enumerate([stale, b"", bytes(len(stale))], start=1):
            self.assertEqual(self.server.edit(tile_edit(0, 0, BARREL)).revision, revision)
            self.running.close()
            (self.data / "commit-count").write_bytes(content)
            self.restart()

    def test_empty_or_missing_database_prevents_startup(self):
        self.server.process.terminate()
        self.server.process.wait()
        for prepare in self.running.close, self.use_released_directory:
            prepare()
            (self.data / DATABASE).write_bytes(b"")
            self.assert_start_fails("is empty or missing", "Restore the whole directory")
            (self.data / DATABASE).unlink()
            self.assert_start_fails("is empty or missing")
        (self.data / "lock").unlink()
        self.restart()
        self.assertEqual(self.server.list_worlds(), {})

    def test_released_directory_opens_and_is_then_protected(self):
        self.use_released_directory()
        self.restart()
        self.assertEqual(self.server.edit(tile_edit(0, 0, BARREL), request_id="a").revision, 2)
        self.running.close()
        (self.data / LOG).unlink()
        self.assert_start_fails("commits are lost")

    def test_revocation_and_deletion_work_on_a_full_disk_and_free_space(self):
        self.data = self.directory / "disk"
        self.data.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", "size=3m", "tmpfs", self.data]
        if (result := subprocess.run(mount, capture_output=True, text=True)).returncode != 0:
            self.skipTest(f"cannot mount a small tmpfs: {result.stderr}")
        self.addCleanup(subprocess.run, ["umount", "--lazy", self.data], check=True)
        self.restart()
        self.server.create_world()
        self.server.create_world("other")
        rng, columns = random.Random(1), iter(range(0, 1 << 20, 64))

        def add_object(world):
            item = new_object(next(columns), 0, data=rng.randbytes(8000))
            return self.server.start_edit(objects=[item], world=world).code()

        def fill_world(world):
            # A failed edit frees the write-ahead log's space for the next.
            while add_object(world) == Code.OK or add_object(world) == Code.OK:
                pass

        fill_world("home")
        for restart in False, True:
            with open(self.data / "filler", "ab", buffering=0) as filler:
                with self.assertRaisesRegex(OSError, "No space left"):
                    while True:
                        filler.write(bytes(4096))
            if restart:
                self.restart()
            fill_world("home")
            self.assertEqual(add_object("other"), Code.RESOURCE_EXHAUSTED)
            for _ in range(10):
                token = create_token(self.server, "other")
                revoke_tokens(self.server, "other", token_ids=[token.token_id])
                status = get_chunk_status(self.server, token.token, name="other")
                self.assertEqual(status, "UNAUTHENTICATED")
        self.server.call_world_service("DeleteWorld", name="home")
        self.assertEqual(list(self.server.list_worlds()), ["other"])
        wait_until(lambda: self.run_sql("SELECT count(*) FROM chunks") == [(0,)])
        (self.data / "filler").unlink()
        self.assertEqual(add_object("other"), Code.OK)

    def test_corrupt_page_does_not_stop_garbage_collection_of_other_worlds(self):
        self.server.create_world("other")
        # Garbage collection visits worlds in order of id.
        corrupt, intact = (name for (name,) in self.run_sql("SELECT name FROM worlds ORDER BY id"))
        for name, data in (corrupt, b"\xaa" * 8192), (intact, b"\xbb" * 8192):
            self.server.edit(objects=[new_object(0, 0, data=data)] * 4, world=name)
        self.server.process.terminate()
        self.server.process.wait()
        # Make an overflow page of the chunk point to a page that does not exist.
        database = bytearray((self.data / DATABASE).read_bytes())
        pages = range(0, len(database), 4096)
        page = next(p for p in pages if database[p + 4 : p + 4096] == b"\xaa" * 4092)
        database[page : page + 4] = b"\x7f\xff\xff\xff"
        (self.data / DATABASE).write_bytes(database)
        self.restart()
        for name in corrupt, intact:
            self.server.call_world_service("DeleteWorld", name=name)
        wait_until(lambda: self.run_sql("SELECT count(*) FROM dropped") == [(1,)])
        self.assertEqual(self.run_sql("SELECT count(*) FROM chunks"), [(1,)])
        self.assertIn("skips the corrupt rows of deleted world", self.server.read_log())


if __name__ == "__main__":
    unittest.main()
