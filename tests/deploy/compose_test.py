"""Validates the compose files with Docker Compose. No container is started."""

import json
import re
import shutil
import unittest
from pathlib import Path

from harness import TestCase, get_cli_output, run_cli
from settings import start_server_with_environment
from tools import run_command


def read_services(directory):
    config = run_command("docker-compose", "config", "--format=json", cwd=directory)
    return json.loads(config)["services"]


@unittest.skipUnless(shutil.which("docker-compose"), "SKIPPED: docker-compose is not installed")
class ComposeTest(TestCase):
    def setUp(self):
        super().setUp()
        shutil.copytree("deploy", self.directory / "deploy", ignore=shutil.ignore_patterns(".env"))
        self.replicas = self.directory / "deploy/replicas"

    def assert_publishes_on_loopback(self, services, expected):
        ports = [port for service in services.values() for port in service.get("ports", [])]
        self.assertCountEqual([port["target"] for port in ports], expected)
        self.assertEqual({port["host_ip"] for port in ports}, {"127.0.0.1"})

    def test_one_node_keeps_its_worlds_in_a_volume(self):
        shutil.copy("compose.yaml", self.directory)
        services = read_services(self.directory)
        self.assert_publishes_on_loopback(services, [50051, 8080])
        [volume] = services["terrane"]["volumes"]
        self.assertIn(f"TERRANE_DATA={volume['target']}\n", Path("Dockerfile").read_text())

    def test_server_knows_that_its_port_is_published_on_loopback(self):
        shutil.copy("compose.yaml", self.directory)
        environment = read_services(self.directory)["terrane"]["environment"]
        self.assertEqual(environment["TERRANE_PUBLISHED_HTTP"], "127.0.0.1:8080")
        with start_server_with_environment(environment) as server:
            self.assertEqual(get_cli_output("health", f"--server={server.address}"), "serving\n")

    def test_replicas_have_no_default_secret(self):
        with self.assertRaisesRegex(AssertionError, "make-secrets"):
            read_services(self.replicas)

    def test_secrets_are_private_and_generated_once(self):
        run_command(self.replicas / "make-secrets")
        first = (self.replicas / ".env").read_text()
        run_command(self.replicas / "make-secrets")
        self.assertEqual((self.replicas / ".env").read_text(), first)
        self.assertEqual(len(set(re.findall(r"=(\w{64})\n", first))), 3)
        self.assertEqual((self.replicas / ".env").stat().st_mode & 0o777, 0o600)

    def test_cluster_configuration_is_consistent(self):
        run_command(self.replicas / "make-secrets")
        services = read_services(self.replicas)
        self.assert_publishes_on_loopback(services, [50051, 8080, 9090, 3000])
        for volume in (
            item for service in services.values() for item in service.get("volumes", [])
        ):
            self.assertTrue(volume["type"] == "volume" or Path(volume["source"]).is_file(), volume)
        replicas = {name for name, service in services.items() if "build" in service}
        for file in ["deploy/haproxy.cfg", "deploy/monitoring/prometheus.yml"]:
            self.assertEqual(set(re.findall(r"terrane\d", Path(file).read_text())), replicas)

        [(network, attachment)] = services["haproxy"]["networks"].items()
        for name in replicas:
            self.assertIn(network, services[name]["networks"])
            trusted_proxies = services[name]["environment"]["TERRANE_TRUSTED_PROXIES"]
            self.assertEqual(trusted_proxies, attachment["ipv4_address"])

        # A replica starts even if its database is unreachable, but is not ready.
        unreachable_database = {"TERRANE_DATABASE": f"postgres:///terrane?host={self.directory}"}
        with start_server_with_environment(
            services["terrane1"]["environment"] | unreachable_database
        ) as server:
            health = run_cli("health", f"--server={server.address}")
            self.assertEqual(health.returncode, 1)
            self.assertIn("has not yet reached its database", health.stderr)


if __name__ == "__main__":
    unittest.main()
