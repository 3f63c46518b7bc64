"""Tests three replicas behind HAProxy under failures, with watchers and editors running."""

import contextlib
import random
import signal
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor

import grpc
from terrane.v1.edit_messages_pb2 import EditRequest

from cluster import Cluster
from daemons import wait_until
from harness import TestCase
from postgres import Postgres
from replicas import TRANSIENT_CODES, Player, fetch_view, retry_until_success
from saved_worlds import ADMIN_OPTIONS, Code, tile_edit

ROUTING_HEADER = ("terrane-world", "home")
ORE, RACERS = 0, (1, 2, 3)
# The racers contend for the tiles of chunk 1,1; other edits avoid that chunk.
ORES = [(x, y) for y in range(64, 128) for x in range(64, 128)]


class Editors:
    """Each editor retries an edit until it gets a result, as the real clients do."""

    def __init__(self, cluster):
        self.cluster, self.stop = cluster, threading.Event()
        self.acknowledged = []  # (revision, tiles)
        self.winners = {}  # The successful racers, by ore position.
        self.edit_counts = {}
        self.barrier = threading.Barrier(len(RACERS), self.select_next_ore)
        self.ores, self.ore = iter(ORES), None

    def edit(self, client, editor_id, tiles, *metadata):
        edit_count = self.edit_counts.get(editor_id, 0)
        request = EditRequest(
            world={"name": "home"}, tiles=tiles, request_id=f"{editor_id}-{edit_count}"
        )
        metadata = [*ADMIN_OPTIONS["metadata"], *metadata]
        try:
            response = retry_until_success(
                client.chunks.Edit, request, metadata=metadata, timeout=60
            )
            self.acknowledged.append((response.revision, tiles))
            return True
        except grpc.RpcError as error:
            if error.code() != Code.ABORTED:
                raise
            return False
        finally:
            self.edit_counts[editor_id] = edit_count + 1

    def edit_randomly(self, editor_id, *metadata):
        client, rng = self.cluster.create_client(), random.Random(editor_id)
        while not self.stop.wait(0.005):
            positions = [(rng.randrange(-64, 128), rng.randrange(-64, 64)) for _ in range(3)]
            self.edit(
                client,
                editor_id,
                [tile_edit(*position, rng.randrange(10)) for position in positions],
                *metadata,
            )

    def select_next_ore(self):
        self.ore = None if self.stop.wait(0.03) else next(self.ores, None)

    def edit_contended_tiles(self, racer):
        client = self.cluster.create_client()
        while True:
            self.barrier.wait(90)
            if (ore := self.ore) is None:
                return
            winners = self.winners.setdefault(ore, [])
            if self.edit(client, f"racer{racer}", [tile_edit(*ore, racer, expect=ORE)]):
                winners.append(racer)

    def replay(self, start):
        tiles = {position: bytearray(entry[2]) for position, entry in start.items()}
        for _, edits in sorted(self.acknowledged, key=lambda entry: entry[0]):
            for edit in edits:
                (x, column), (y, row) = divmod(edit["x"], 64), divmod(edit["y"], 64)
                tiles[x, y][row * 64 + column] = edit["tile"]
        return tiles


class FailoverTest(TestCase):
    def setUp(self):
        super().setUp()
        # With these defaults, a crash would lose the last ten seconds of commits.
        self.postgres = self.enterContext(
            Postgres(synchronous_commit="off", wal_writer_delay="10s")
        )
        self.cluster = Cluster(self, self.postgres)
        self.client = self.cluster.create_client()

    def wait_for_progress(self):
        """Waits until every editor has made a few more edits."""
        before = dict(self.editors.edit_counts)

        def have_all_progressed():
            for job in self.jobs:
                if job.done():
                    job.result()
            edit_counts = self.editors.edit_counts
            return len(edit_counts) == len(self.jobs) and all(
                edit_counts[editor_id] > before.get(editor_id, 0) + 5 for editor_id in edit_counts
            )

        wait_until(have_all_progressed, "the editors")

    def wait_for_proxy(self, expected_up, *indexes):
        wait_until(
            lambda: all(self.cluster.proxy.is_up(index) == expected_up for index in indexes),
            "the proxy",
        )

    def restart(self, index, stop_signal):
        process = self.cluster.replicas[index].process
        process.send_signal(stop_signal)
        process.wait()
        self.wait_for_proxy(False, index)
        self.wait_for_progress()
        self.cluster.start_replica(index)
        self.wait_for_proxy(True, index)
        self.wait_for_progress()

    def restart_postgres(self):
        self.postgres.crash()
        self.wait_for_proxy(False, 0, 1, 2)
        for x in range(6):
            self.assertTrue(self.client.get_chunk(x, 0, {"seed": "1"}).tiles)
        with self.assert_rpc_error(Code.UNAVAILABLE, "database"):
            self.client.edit(tile_edit(0, 0, 0))
        self.postgres.start()
        self.wait_for_proxy(True, 0, 1, 2)
        self.wait_for_progress()

    def partition_from_database(self, states, players):
        """`states` maps the index of each replica to partition to its fault proxy's state."""
        with contextlib.ExitStack() as stack:
            partitioned_players = [
                stack.enter_context(Player(self.cluster.replicas[index])) for index in states
            ]
            for index, state in states.items():
                self.cluster.fault_proxies[index].state = state
            self.wait_for_proxy(False, *states)
            self.wait_for_progress()
            wait_until(
                lambda: all(player.end_codes for player in partitioned_players),
                "the Watch calls to end",
            )
            self.assertEqual(
                {player.end_codes[0] for player in partitioned_players}, {Code.UNAVAILABLE}
            )
        latest_revision = max(revision for revision, _ in self.editors.acknowledged)
        for player in players:
            wait_until(
                lambda: (
                    max(entry[1] for entry in player.chunks_by_position.values()) >= latest_revision
                ),
                "a player to catch up",
            )
        for index in states:
            self.cluster.fault_proxies[index].state = "open"
        self.wait_for_proxy(True, *states)
        self.wait_for_progress()

    def test_no_edit_is_lost_or_duplicated_and_every_watcher_converges(self):
        retry_until_success(self.client.create_world)
        self.client.edit(*(tile_edit(*position, ORE) for position in ORES))
        wait_until(
            lambda: all(fetch_view(replica)[1, 1][1] == 1 for replica in self.cluster.replicas)
        )
        start = fetch_view(self.client)
        # Calls without the routing header are distributed across all replicas.
        routes = [[], [], [], [ROUTING_HEADER], [ROUTING_HEADER]]
        players = [
            self.enterContext(Player(self.cluster.create_client(), *route, heartbeat_seconds=1))
            for route in routes
        ]
        self.editors = editors = Editors(self.cluster)
        with ThreadPoolExecutor(8) as pool:
            self.jobs = [
                pool.submit(editors.edit_randomly, f"builder{i}", *route)
                for i, route in enumerate(routes[1:])
            ]
            self.jobs += [pool.submit(editors.edit_contended_tiles, racer) for racer in RACERS]
            try:
                self.wait_for_progress()
                self.restart(0, signal.SIGKILL)
                for index in range(3):
                    self.restart(index, signal.SIGTERM)
                self.restart_postgres()
                self.partition_from_database({1: "reset", 2: "blackhole"}, players)
            finally:
                editors.stop.set()
        for job in self.jobs:
            job.result()

        revisions = sorted(revision for revision, _ in editors.acknowledged)
        self.assertEqual(revisions, list(range(2, self.client.list_worlds()["home"].revision + 1)))
        self.assertEqual({len(winners) for winners in editors.winners.values()}, {1})
        expected = editors.replay(start)
        for replica in self.cluster.replicas:
            wait_until(
                lambda: (
                    {position: entry[2] for position, entry in fetch_view(replica).items()}
                    == expected
                ),
                "a replica",
            )
        for player in players:
            wait_until(lambda: player.chunks_by_position == fetch_view(self.client), "a player")
            self.assertTrue(player.end_codes)
            self.assertLessEqual(set(player.end_codes), TRANSIENT_CODES)


if __name__ == "__main__":
    unittest.main()
