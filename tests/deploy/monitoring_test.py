"""Tests the alerts and the dashboard in a real Prometheus that scrapes a real server."""

import json
import re
import shutil
import subprocess
import unittest
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

from daemons import find_free_port, wait_until
from harness import TestCase, get_cli_output, start_server
from tools import run_command

MONITORING = Path("deploy/monitoring").resolve()
PANELS = json.loads((MONITORING / "grafana/terrane.json").read_text())["panels"]


def expand_grafana_variables(query):
    return query.replace("$instance", ".*").replace("$__rate_interval", "5m")


@unittest.skipUnless(shutil.which("prometheus"), "SKIPPED: prometheus is not installed")
class MonitoringTest(TestCase):
    def start_prometheus(self, target):
        config = (MONITORING / "prometheus.yml").read_text()
        config = re.sub(r"targets: \[.*\]", f'targets: ["{target}"]', config).replace(
            "15s", "200ms"
        )
        (self.directory / "prometheus.yml").write_text(config)
        (self.directory / "alerts.yml").symlink_to(MONITORING / "alerts.yml")
        self.address = f"127.0.0.1:{find_free_port()}"
        flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=warn"]
        command = ["prometheus", f"--web.listen-address={self.address}", *flags]
        self.addCleanup(self.enterContext(subprocess.Popen(command, cwd=self.directory)).kill)

        def has_scraped():
            with suppress(ConnectionError, json.JSONDecodeError):
                return self.query("terrane_store_up")

        wait_until(has_scraped, "Prometheus")

    def call_api(self, path, **parameters):
        with closing(HTTPConnection(self.address, timeout=60)) as connection:
            connection.request("GET", f"/api/v1/{path}?{urlencode(parameters)}")
            response = json.load(connection.getresponse())
        self.assertEqual(response["status"], "success", (parameters, response))
        return response["data"]

    def query(self, expression):
        return self.call_api("query", query=expression)["result"]

    def assert_series_exist(self, expression):
        self.query(expression)
        selectors = re.findall(r"\b((?:terrane_\w+|process_\w+|up\b))(\{.*?\})?", expression)
        self.assertTrue(selectors, expression)
        for name, labels in selectors:
            self.assertTrue(self.query(name + labels), name + labels)
            for label, choices in re.findall(r'(\w+)[=!]~"([\w |]+)"', labels):
                for choice in choices.split("|"):
                    self.assertTrue(self.query(f'{name}{{{label}="{choice}"}}'), choice)

    def test_every_query_works_on_a_real_server(self):
        server = self.enterContext(start_server())
        self.start_prometheus(server.http)
        get_cli_output(
            "load", "--scenario=players", "--players=2", "--seconds=1", f"--server={server.address}"
        )
        wait_until(lambda: self.query("rate(terrane_view_seconds_count[5m]) > 0"), "a scrape")

        [group] = self.call_api("rules")["groups"]
        for rule in group["rules"]:
            self.assert_series_exist(rule["query"])
        self.assertEqual(self.query('ALERTS{alertstate="firing"}'), [])

        for target in (target for panel in PANELS for target in panel["targets"]):
            expression = expand_grafana_variables(target["expr"])
            self.assert_series_exist(expression)
            # Some panels filter out zero values.
            series = self.query(expression.removesuffix(" > 0"))
            self.assertTrue(series, expression)
            for label in re.findall(r"{{(\w+)}}", target.get("legendFormat", "")):
                self.assertIn(label, series[0]["metric"], expression)

    def test_queries_that_select_the_job_also_select_the_pods(self):
        manifest = Path("deploy/kubernetes/deployment.yaml").read_text()
        name, value = re.search(r"^      labels: \{(\S+): (\S+)\}", manifest, re.M).groups()
        pod_selector = f'{re.sub(r"[./]", "_", name)}="{value}"'
        queries = re.findall(r"expr: (.*)", (MONITORING / "alerts.yml").read_text())
        queries += [target["expr"] for panel in PANELS for target in panel["targets"]]
        job_queries = [query for query in queries if "job=" in query]
        self.assertTrue(job_queries)
        for query in job_queries:
            self.assertIn(pod_selector, query)

    def test_each_alert_fires_when_it_should(self):
        cases = Path("tests/deploy/alerts_test.yml")
        run_command("promtool", "check", "config", MONITORING / "prometheus.yml")
        run_command("promtool", "test", "rules", cases)
        self.assertEqual(
            set(re.findall(r"alertname: (\w+)", cases.read_text())),
            set(re.findall(r"alert: (\w+)", (MONITORING / "alerts.yml").read_text())),
        )


if __name__ == "__main__":
    unittest.main()
