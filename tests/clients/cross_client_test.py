"""Tests that every client gets the same tiles and sees the others' edits. See README.md."""

import re
import tempfile
import time
import unittest
from pathlib import Path

from daemons import wait_until
from drivers import DRIVERS, TIMEOUT_SECONDS, Driver
from fault_injecting_proxy import FaultInjectingProxy
from game_server import GameServer
from http_harness import WatchSocket

ROCK, GEM = 258, 65000  # In the layer "things" of recipes/wide.toml.


class CrossClientTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(GameServer())
        cls.drivers, cls.missing = [], []
        for name, prepare in DRIVERS.items():
            try:
                command = prepare(Path(cls.enterClassContext(tempfile.TemporaryDirectory())))
                cls.drivers.append(cls.enterClassContext(Driver(name, command)))
            except unittest.SkipTest as reason:
                cls.missing.append(f"{name}: {reason}")

    def setUp(self):
        self.addresses = {"grpc": self.server.address, "http": self.server.url}

    def open_world(self, world, token=""):
        return [
            driver.request("open", **self.addresses, token=token, world=world)
            for driver in self.drivers
        ]

    def insert_proxies(self):
        """Puts a new fault-injecting proxy in front of each of the server's ports."""
        grpc, http = (
            self.enterContext(FaultInjectingProxy.for_address(address))
            for address in (self.server.address, self.server.http)
        )
        self.addresses = {"grpc": grpc.address, "http": f"http://{http.address}"}
        return grpc, http

    def assert_all_return(self, expected, x, y, timeout_seconds=0):
        for driver in self.drivers:
            deadline = time.monotonic() + timeout_seconds
            while True:
                actual = driver.request("chunk", x=x, y=y)
                self.assertNotIn("error", actual, driver.name)
                actual["objects"].sort()
                if actual == expected:
                    break
                self.assertLess(time.monotonic(), deadline, f"{driver.name} differs at {x},{y}")
                time.sleep(0.02)

    def assert_agree(self, recipe, seed, *chunks):
        for response in self.open_world({"recipe": recipe, "seed": seed}):
            self.assertEqual(response, {"seed": seed})
        for x, y in chunks:
            expected = self.server.get_expected_chunk(x, y, f"--recipe={recipe}", f"--seed={seed}")
            self.assert_all_return(expected, x, y)
        return expected

    def join_world(self, name):
        """Loads chunk -1,-2 of a new saved world in every client, and returns that chunk."""
        self.open_world({"name": name}, self.server.create_world(name, "--recipe=wide", "--seed=5"))
        chunk = self.server.get_expected_chunk(-1, -2, f"--world={name}")
        self.assert_all_return(chunk, -1, -2)
        return chunk

    def assert_each_edit_reaches_all(self, chunk):
        things = chunk["layers"]["things"]
        for cell, driver in enumerate(self.drivers):
            old, things[cell] = things[cell], ROCK if things[cell] == GEM else GEM
            edit = {"layer": "things", "x": cell - 64, "y": -128, "tile": things[cell]}
            self.assertIn("revision", driver.request("edit", **edit, expect=old), driver.name)
            self.assert_all_return(chunk, -1, -2, TIMEOUT_SECONDS)
            self.assertEqual(driver.request("edit", **edit, expect=old), {"error": "aborted"})

    def test_every_driver_is_available(self):
        if self.missing:
            self.skipTest("; ".join(self.missing))
        self.assertEqual(len(self.drivers), len(DRIVERS))

    def test_all_quadrants_and_both_limits_of_int32(self):
        end = 2**25
        self.assert_agree("overworld", "42", (0, 0), (-1, 0), (3, -7), (-9, -9), (-end, end - 1))

    def test_seeds_beyond_double_precision(self):
        even, odd = (self.assert_agree("caves", str(2**53 + n), (-1, -1)) for n in (0, 1))
        self.assertNotEqual(even, odd)

    def test_text_seeds(self):
        self.assert_agree("sandbox", "你好、世界", (-2, 2))
        self.assert_agree("caves", '<b>"a\\b"</b> 🌍', (0, 0))

    def test_a_two_byte_layer_and_objects(self):
        chunk = self.assert_agree("wide", "1", (-1, -1))
        self.assertEqual(set(chunk["layers"]["things"]), {0, 255, ROCK, GEM})
        self.assertGreater(max(map(int, chunk["objects"])), 2**53)

    def test_chunks_that_are_not_square(self):
        self.assert_agree("runner", "1", (0, 0), (1000, 0))

    def test_an_error_keeps_its_code(self):
        for response in self.open_world({"recipe": "iland", "seed": "1"}):
            self.assertEqual(response, {"error": "not_found"})

    def test_each_clients_edit_reaches_all_clients(self):
        self.assert_each_edit_reaches_all(self.join_world("shared"))

    def test_all_clients_recover_from_a_server_restart(self):
        chunk = self.join_world("restarted")
        self.server.kill()
        for cell, driver in enumerate(self.drivers):
            driver.send("edit", layer="sky", x=cell - 64, y=-128, tile=200)
            chunk["layers"]["sky"][cell] = 200
        self.server.start()
        revisions = sorted(int(driver.read_response()["revision"]) for driver in self.drivers)
        self.assertEqual(revisions, list(range(1, len(self.drivers) + 1)))
        self.assert_all_return(chunk, -1, -2, TIMEOUT_SECONDS)
        self.assert_each_edit_reaches_all(chunk)

    def test_watching_clients_retry_overload_on_reconnection(self):
        self.server = self.enterContext(GameServer())
        fault_proxies = self.insert_proxies()
        self.join_world("crowded")
        expected = self.server.get_expected_chunk(9, 9, "--world=crowded")
        start = {
            "world": {"name": "other"},
            "token": self.server.create_world("other", "--recipe=wide"),
        }
        for fault_proxy in fault_proxies:
            fault_proxy.state = "reset"
        self.server.kill()
        self.server.start("--max-open-worlds=1")
        watchers = [driver for driver in self.drivers if driver.name != "C#"]
        with WatchSocket(self.server) as blocking_watch:
            blocking_watch.send(start=start, look={"id": 1, "views": [{}]})
            blocking_watch.read_until_complete()
            for fault_proxy in fault_proxies:
                fault_proxy.state = "open"
            for driver in watchers:
                driver.send("chunk", x=9, y=9)
            # More rejections than there would be if each client gave up after its first.
            wait_until(lambda: self.count_rejections() > 3 * len(watchers), "clients to try again")
        for driver in watchers:
            self.assertEqual(driver.read_response().get("layers"), expected["layers"], driver.name)

    def count_rejections(self):
        metrics = self.server.server.get_metrics()
        return sum(count for name, count in metrics.items() if '"unavailable"' in name)

    def test_first_joins_retry_overload(self):
        self.server = self.enterContext(GameServer())
        token = self.server.create_world("crowded", "--recipe=wide", "--seed=5")
        start = {
            "world": {"name": "other"},
            "token": self.server.create_world("other", "--recipe=wide"),
        }
        self.server.kill()
        self.server.start("--max-open-worlds=1")
        addresses = {"grpc": self.server.address, "http": self.server.url}
        with WatchSocket(self.server) as blocking_watch:
            blocking_watch.send(start=start, look={"id": 1, "views": [{}]})
            blocking_watch.read_until_complete()
            for driver in self.drivers:
                driver.send("open", **addresses, token=token, world={"name": "crowded"})
            wait_until(lambda: self.count_rejections() > 2 * len(self.drivers), "retries")
        for driver in self.drivers:
            self.assertNotIn("error", driver.read_response(), driver.name)

    def test_http_clients_map_a_proxys_statuses_as_connect_does(self):
        http_drivers = [d for d in self.drivers if d.name not in ("C++", "Python")]
        token = self.server.create_world("behind", "--recipe=wide", "--seed=5")
        for driver in http_drivers:
            with FaultInjectingProxy.for_address(self.server.http) as proxy:
                statuses = proxy.edit_statuses
                url = f"http://{proxy.address}"
                driver.request("open", grpc="", http=url, token=token, world={"name": "behind"})
                driver.request("chunk", x=-1, y=-2)
                edit = {"layer": "sky", "x": -64, "y": -128, "tile": 200}
                statuses += [500, 521, 503, 429]
                self.assertIn("revision", driver.request("edit", **edit), driver.name)
                self.assertEqual(statuses, [])
                for status, code in (404, "unimplemented"), (403, "permission_denied"):
                    statuses.append(status)
                    self.assertEqual(driver.request("edit", **edit), {"error": code}, driver.name)

    def test_all_clients_send_the_same_routing_key(self):
        # The seed's 64th byte is the first of a two-byte character.
        world = {"recipe": "caves", "seed": "é a/~._-" * 8}
        key = b"%C3%A9%20a%2F%7E._-" * 7 + b"%C3"
        for driver in self.drivers:
            sent = bytearray()
            for fault_proxy in self.insert_proxies():
                fault_proxy.transform_request = lambda data, sent=sent: sent.extend(data) or data
            driver.request("open", **self.addresses, token="", world=world)
            driver.request("chunk", x=0, y=0)
            # After the header name, HTTP/2 has two length bytes where HTTP/1.1 has ": ".
            keys = re.findall(
                rb"(?s)(?:terrane-world[:\x7f].|/Watch\?world=)([\w%.-]+)", bytes(sent)
            )
            self.assertEqual(set(keys), {key}, driver.name)
            self.assertNotIn(b"/Watch HTTP", sent, driver.name)


if __name__ == "__main__":
    unittest.main(verbosity=2)
