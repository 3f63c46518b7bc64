"""Tests which hosts and web origins a server on loopback answers."""

import json
import unittest
from urllib.parse import urlencode

import websocket

from harness import TERRANE, ServerProcess, TestCase, start_server
from http_harness import WatchSocket, get_method_path, send_request

QUERY = urlencode({"encoding": "json", "message": "{}"})
LIST_RECIPES = f"{get_method_path('ListRecipes')}?{QUERY}"
ALLOW_ORIGIN = "access-control-allow-origin"


class OriginTest(TestCase):
    def assert_origin_is_allowed(self, server, origin, expected_header=None):
        with self.subTest(origin=origin):
            preflight = send_request(server, "OPTIONS", LIST_RECIPES, origin=origin)
            response = send_request(server, "GET", LIST_RECIPES, origin=origin)
            self.assertEqual((preflight.status, response.status), (204, 200))
            self.assertIn("Authorization", preflight.getheader("access-control-allow-headers"))
            for item in preflight, response:
                self.assertEqual(item.getheader(ALLOW_ORIGIN), expected_header or origin)
                self.assertEqual(item.getheader("vary"), None if expected_header else "Origin")
            self.enterContext(WatchSocket(server, origin=origin))

    def assert_origin_is_rejected(self, server, origin):
        with self.subTest(origin=origin):
            for http_method in "OPTIONS", "GET", "POST":
                response = send_request(server, http_method, LIST_RECIPES, origin=origin)
                self.assertEqual((response.status, response.getheader(ALLOW_ORIGIN)), (403, None))
                self.assertIn(f"--allow-origin={origin}", json.loads(response.data)["message"])
            with self.assertRaisesRegex(websocket.WebSocketBadStatusException, "403"):
                WatchSocket(server, origin=origin)

    def test_only_local_origins_may_call_a_loopback_server(self):
        with start_server() as server:
            for origin in "http://localhost:5173", "https://a.localhost", "http://[::1]:3000":
                self.assert_origin_is_allowed(server, origin)
            for origin in [
                "https://game.example",
                "null",
                "file://",
                "http://localhost.example",
                "http://127.0.0.1.example",
                "http://192.168.1.5",
            ]:
                self.assert_origin_is_rejected(server, origin)

    def test_cross_site_request_without_an_origin_is_rejected(self):
        with start_server() as server:
            for path, mode, expected in (LIST_RECIPES, "no-cors", 403), ("/", "navigate", 200):
                headers = {"sec_fetch_site": "cross-site", "sec_fetch_mode": mode}
                self.assertEqual(send_request(server, "GET", path, **headers).status, expected)

    def test_host_that_dns_could_rebind_is_rejected_even_from_a_trusted_proxy(self):
        with start_server("--trusted-proxies=127.0.0.1") as server:
            for path in LIST_RECIPES, "/", "/metrics":
                for host, expected_status in [
                    ("localhost:8080", 200),
                    ("[::1]:8080", 200),
                    ("terrane1:8080", 200),
                    ("rebound.example:8080", 403),
                    ("localhost.example", 403),
                ]:
                    response = send_request(
                        server, "GET", path, host=host, x_forwarded_for="127.0.0.1"
                    )
                    self.assertEqual(response.status, expected_status, (path, host))

    def test_flag_adds_origins_and_their_hosts(self):
        command = [TERRANE, "serve", "--grpc=127.0.0.1:0"]
        with ServerProcess(
            command, TERRANE_ALLOW_ORIGIN="https://Game.example:443/,null"
        ) as server:
            for origin in "https://game.example", "null", "http://127.0.0.1:9":
                self.assert_origin_is_allowed(server, origin)
            self.assert_origin_is_rejected(server, "http://game.example")
            self.assertEqual(send_request(server, "GET", "/", host="game.example").status, 200)
            self.assertEqual(send_request(server, "GET", "/", host="other.example").status, 403)

    def test_wildcard_allows_every_origin_and_host(self):
        with start_server("--allow-origin=*") as server:
            self.assert_origin_is_allowed(server, "https://game.example", "*")
            self.assertEqual(send_request(server, "GET", "/", host="other.example").status, 200)


if __name__ == "__main__":
    unittest.main()
