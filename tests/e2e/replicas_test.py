"""Tests replicas on one PostgreSQL, with no proxy."""

import shutil
import subprocess
import threading
import time
import unittest

from access_harness import (
    create_token,
    delete_world,
    get_call_status,
    get_chunk_status,
    read_final_status,
    revoke_tokens,
    start_call,
)
from daemons import wait_until
from fault_injecting_proxy import FaultInjectingProxy
from harness import TestCase, get_cli_output, run_cli
from postgres import Postgres, ensure_database, run_sql
from replicas import Player, Replica, fetch_view, retry_until_success, route_through_proxy
from saved_worlds import BARREL, FLOOR, Code, StorageServer, new_object, tile_edit
from server_process import ADMIN_TOKEN

HOME = {"name": "home"}
UNSAVED = {"recipe": "caves", "seed": "1"}


def start_streams(server, token):
    """Returns endless streams that have sent their first response."""
    calls = [
        start_call(server, token, "Watch", [{"start": {"world": HOME}, "look": {"id": 1}}]),
        start_call(server, token, "Watch", [{"start": {"world": UNSAVED}, "look": {"id": 1}}]),
    ]
    for call in calls:
        next(call)
    return calls


class PostgresTestCase(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.postgres = cls.enterClassContext(Postgres())

    def setUp(self):
        super().setUp()
        self.url = ensure_database(self.postgres.url, self._testMethodName[:60])
        self.fault_proxy = self.enterContext(FaultInjectingProxy(self.postgres.port))


class TwoReplicasTest(PostgresTestCase):
    def setUp(self):
        super().setUp()
        self.direct = self.enterContext(Replica(self.url))
        self.proxied = self.enterContext(Replica(route_through_proxy(self.fault_proxy, self.url)))
        self.direct.create_world()

    def test_edits_reach_readers_and_watchers_on_another_replica(self):
        player = self.enterContext(Player(self.proxied))
        for step in range(20):
            (self.direct, self.proxied)[step % 2].edit(tile_edit(step * 7 - 64, 0, BARREL))
        self.direct.edit(tile_edit(0, 64, BARREL))
        wait_until(
            lambda: player.chunks_by_position == fetch_view(self.direct) == fetch_view(self.proxied)
        )
        self.assertEqual((player.chunks_by_position[0, 1][1], player.end_codes), (21, []))

    def test_a_commit_with_no_notification_is_found_by_the_poll(self):
        (call, _) = start_streams(self.proxied, ADMIN_TOKEN)
        run_sql(self.url, "DELETE FROM worlds")
        self.assertEqual(read_final_status(call)[0], "NOT_FOUND")

    def test_retry_on_another_replica_returns_the_first_result(self):
        self.direct.edit(tile_edit(0, 0, FLOOR))
        edit = tile_edit(0, 0, BARREL, expect=FLOOR)
        first = self.proxied.edit(edit, request_id="once")
        self.assertEqual(self.direct.edit(edit, request_id="once"), first)
        with self.assert_rpc_error(Code.ABORTED, ""):
            self.direct.edit(edit, request_id="again")

    def test_tokens_and_revocations_apply_on_every_replica(self):
        token = create_token(self.direct, "home").token
        calls = start_streams(self.proxied, token)
        revoke_tokens(self.direct, "home", all=True)
        fresh = create_token(self.proxied, "home").token
        self.assertEqual({read_final_status(call)[0] for call in calls}, {"UNAUTHENTICATED"})
        for replica in self.direct, self.proxied:
            self.assertEqual(get_chunk_status(replica, token, **HOME), "UNAUTHENTICATED")
            self.assertEqual(get_chunk_status(replica, fresh, **HOME), "OK")

    def test_revoked_token_cannot_edit_through_a_replica_that_has_not_seen_it(self):
        owner = create_token(self.direct, "home", "OWNER").token
        self.assertEqual(get_chunk_status(self.proxied, owner, **HOME), "OK")
        revoked = threading.Event()

        def revoke_before_forwarding(data):
            """Runs once the replica has authorized the edit, and blocks its notifications."""
            if b"marked" in data and not revoked.is_set():
                revoked.set()
                revoke_tokens(self.direct, "home", all=True)
            return data

        self.fault_proxy.transform_request = revoke_before_forwarding
        edit = {"world": HOME, "tiles": [tile_edit(0, 0, BARREL)], "request_id": "marked"}
        self.assertEqual(get_call_status(self.proxied, owner, "Edit", **edit)[0], "UNAUTHENTICATED")
        self.assertEqual(self.direct.list_worlds()["home"].revision, 0)

    def test_heavy_and_light_edits_of_one_world_interleave_across_replicas(self):
        heavy = {"objects": [new_object(0, 0, 512, 512, data=bytes(8192))] * 2}
        calls = [
            replica.start_edit(tile_edit(x, y, BARREL), **(heavy if x % 10 == 0 else {}))
            for x in range(40)
            for y, replica in enumerate([self.direct, self.proxied])
        ]
        self.assertCountEqual([call.result().revision for call in calls], range(1, 81))
        wait_until(lambda: fetch_view(self.direct) == fetch_view(self.proxied))
        tiles = self.direct.get_layers(0, 0)["ground"]
        self.assertEqual(tiles[:40] + tiles[64:104], [BARREL] * 80)
        self.assertEqual(sum(o.revision > 0 for o in self.direct.get_chunk(7, 7).objects), 16)

    def test_recipe_update_reaches_another_replica(self):
        (call, _) = start_streams(self.proxied, ADMIN_TOKEN)
        updated = (
            get_cli_output("recipes", "dungeon")
            + '[[layer]]\nname = "roof"\ntiles.sky = { id = 0 }\n'
        )
        self.direct.call_world_service("UpdateWorld", name="home", recipe_text=updated)
        self.assertEqual(read_final_status(call)[0], "UNAVAILABLE")
        self.assertEqual(self.proxied.describe_world().layers[-1].name, "roof")

    def test_name_reused_during_a_partition_exposes_no_stale_data(self):
        fresh, token = fetch_view(self.direct), create_token(self.direct, "home").token
        self.proxied.edit(tile_edit(0, 0, BARREL))
        self.assertNotEqual(fetch_view(self.proxied), fresh)
        self.fault_proxy.state = "reset"
        delete_world(self.direct, "home")
        self.direct.create_world()
        self.fault_proxy.state = "open"
        wait_until(lambda: fetch_view(self.proxied) == fresh)
        self.assertEqual(get_chunk_status(self.proxied, token, **HOME), "NOT_FOUND")

    def test_world_opens_while_another_replica_edits_it_continuously(self):
        edits = [self.direct.start_edit(tile_edit(i % 128 - 64, 0, i % 7)) for i in range(300)]
        player = self.enterContext(Player(self.proxied))
        self.assertEqual(max(edit.result().revision for edit in edits), 300)
        wait_until(lambda: player.chunks_by_position == fetch_view(self.direct))

    def test_blackholed_replica_fails_saved_worlds_and_serves_unsaved_ones(self):
        self.direct.edit(*(tile_edit(64 * x, 0, BARREL) for x in range(8)))
        token = create_token(self.direct, "home").token
        calls = start_streams(self.proxied, token)
        self.fault_proxy.state = "blackhole"
        # More calls than there are worker threads.
        blocked_calls = [
            start_call(self.proxied, token, "GetChunk", [{"world": HOME, "x": x}]) for x in range(8)
        ]
        blocked_calls.append(self.proxied.start_edit(tile_edit(0, 0, FLOOR)))
        for x in range(20):
            self.proxied.get_chunk(x, 0, UNSAVED)
        self.assertEqual([call for call in blocked_calls if call.done()], [])
        revoke_tokens(self.direct, "home", all=True)

        self.assertEqual({read_final_status(call)[0] for call in calls}, {"UNAVAILABLE"})
        self.assertEqual({call.code() for call in blocked_calls}, {Code.UNAVAILABLE})
        self.assertEqual(get_chunk_status(self.proxied, token, **HOME), "UNAVAILABLE")
        self.fault_proxy.state = "open"
        wait_until(lambda: get_chunk_status(self.proxied, token, **HOME) == "UNAUTHENTICATED")
        self.assertEqual(retry_until_success(self.proxied.edit, tile_edit(0, 0, FLOOR)).revision, 2)

    def partition_while_holding_the_lock(self, transform_request):
        self.proxied.edit(tile_edit(0, 0, FLOOR), request_id="first")
        self.fault_proxy.transform_request = transform_request
        interrupted_edit = self.proxied.start_edit(tile_edit(0, 0, BARREL), request_id="marked")
        locks = "SELECT 1 FROM pg_stat_activity WHERE backend_xid IS NOT NULL AND datname = current_database()"
        wait_until(lambda: self.fault_proxy.state == "blackhole" and run_sql(self.url, locks))
        self.assertEqual(retry_until_success(self.direct.edit, tile_edit(1, 0, BARREL)).revision, 2)
        self.assertEqual(interrupted_edit.code(), Code.UNAVAILABLE)

    def test_replica_partitioned_between_statements_loses_its_lock(self):
        seen = []

        def drop_the_commit(data):
            if b"marked" in data:
                seen.append(data)
            if len(seen) == 2:
                self.fault_proxy.state = "blackhole"
                return b""
            return data

        self.partition_while_holding_the_lock(drop_the_commit)

    def test_replica_partitioned_within_a_round_trip_loses_its_lock(self):
        def drop_the_sync_message(data):
            if b"marked" not in data:
                return data
            self.fault_proxy.state = "blackhole"
            return data[:-5]  # The protocol's Sync message.

        self.partition_while_holding_the_lock(drop_the_sync_message)


class LostCommitsTest(TestCase):
    def test_replicas_resynchronize_after_a_database_rollback(self):
        postgres = self.enterContext(Postgres())
        fault_proxy = self.enterContext(FaultInjectingProxy(postgres.port))
        direct = self.enterContext(Replica(postgres.url))
        proxied = self.enterContext(Replica(route_through_proxy(fault_proxy, postgres.url)))
        direct.create_world()
        postgres.crash()
        subprocess.run(["cp", "-a", postgres.data_directory, self.directory / "older"], check=True)
        postgres.start()
        retry_until_success(direct.edit, tile_edit(0, 0, BARREL), tile_edit(64, 0, BARREL))
        player = self.enterContext(Player(proxied))
        self.assertEqual(player.chunks_by_position[1, 0][1], 1)

        fault_proxy.state = "reset"
        postgres.crash()
        shutil.rmtree(postgres.data_directory)
        (self.directory / "older").rename(postgres.data_directory)
        postgres.start()
        self.assertEqual(retry_until_success(direct.edit, tile_edit(0, 0, FLOOR)).revision, 1)
        fault_proxy.state = "open"
        wait_until(lambda: player.chunks_by_position == fetch_view(proxied) == fetch_view(direct))
        self.assertEqual(
            (player.chunks_by_position[0, 0][2][0], player.chunks_by_position[1, 0][1]), (FLOOR, 0)
        )
        self.assertEqual(set(player.end_codes), {Code.UNAVAILABLE})


class OneReplicaTest(PostgresTestCase):
    def test_replica_starts_without_its_database_and_connects_later(self):
        self.fault_proxy.state = "reset"
        replica = self.enterContext(Replica(route_through_proxy(self.fault_proxy, self.url)))
        self.assertTrue(replica.get_chunk(0, 0, UNSAVED).tiles)
        with self.assert_rpc_error(Code.UNAVAILABLE, "cannot reach its database"):
            replica.create_world()
        self.assertIn("cannot use the database", replica.read_log())
        self.fault_proxy.state = "open"
        self.assertEqual(retry_until_success(replica.create_world).name, "home")
        self.assertNotIn(self.postgres.password, replica.read_log())

    def test_the_password_may_come_from_the_environment_or_a_file(self):
        url = self.url.replace(f":{self.postgres.password}", "")
        file = self.directory / "pgpass"
        file.touch(0o600)
        file.write_text(f"*:*:*:game:{self.postgres.password}\n")
        for variable in {"PGPASSWORD": self.postgres.password}, {"PGPASSFILE": str(file)}:
            with Replica(url, **variable) as replica:
                self.assertEqual(replica.list_worlds(), {})

    def test_connect_timeout_follows_pgconnect_timeout(self):
        self.fault_proxy.state = "blackhole"
        start_time = time.monotonic()
        with Replica(
            route_through_proxy(self.fault_proxy, self.url), PGCONNECT_TIMEOUT="5"
        ) as replica:
            self.assertIn("timeout expired", replica.read_log())
        # libpq counts in whole seconds.
        self.assertGreater(time.monotonic() - start_time, 4)

    def test_replica_requires_an_admin_token_and_a_known_schema(self):
        arguments = ["serve", "--grpc=127.0.0.1:0", f"--database={self.url}"]
        self.assert_exits(2, "the same admin token", *arguments)
        run_sql(self.url, "UPDATE schema_version SET version = 7")
        result = run_cli(*arguments, TERRANE_TOKEN=ADMIN_TOKEN)
        self.assertEqual(result.returncode, 1)
        self.assertIn("its schema is version 7", result.stderr)

    def test_corrupt_chunk_returns_data_loss_and_other_chunks_still_work(self):
        replica = self.enterContext(Replica(self.url))
        replica.create_world()
        replica.edit(tile_edit(0, 0, BARREL), tile_edit(64, 0, BARREL))
        run_sql(self.url, "UPDATE chunks SET content = content || 'x' WHERE x = 0")
        for attempt in (
            lambda: replica.get_chunk(0, 0),
            lambda: replica.edit(tile_edit(0, 0, FLOOR)),
        ):
            with self.assert_rpc_error(Code.DATA_LOSS, "chunk 0,0 is corrupt"):
                attempt()
        self.assertEqual(replica.edit(tile_edit(64, 0, FLOOR)).revision, 2)

    def test_a_backup_moves_from_sqlite_to_postgresql_and_back(self):
        sqlite = self.enterContext(StorageServer(self.directory))
        replica = self.enterContext(Replica(self.url))
        sqlite.create_world()
        tiles = [tile_edit(64 * x, -1, BARREL) for x in range(-25, 25)]
        sqlite.edit(*tiles, objects=[new_object(63, 0, 2, data=b"gold")])
        replica.restore_world("home", sqlite.backup_world())
        self.assertEqual(fetch_view(replica), fetch_view(sqlite))
        replica.edit(tile_edit(5, 5, BARREL))
        sqlite.call_world_service("DeleteWorld", name="home")
        sqlite.restore_world("home", replica.backup_world())
        self.assertEqual(sqlite.get_tile(5, 5), BARREL)
        self.assertEqual(
            *(server.list_worlds()["home"].stored_bytes for server in (sqlite, replica))
        )
        self.assertEqual(fetch_view(replica), fetch_view(sqlite))


if __name__ == "__main__":
    unittest.main()
