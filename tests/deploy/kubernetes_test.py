"""The manifests, applied to a real API server. It has no nodes, so no pod runs."""

import json
import secrets
import shutil
import subprocess
import unittest
from contextlib import closing
from http.client import HTTPConnection

from daemons import find_free_port, wait_until
from harness import TestCase
from settings import start_server_with_environment
from tools import run_command

MISSING = [tool for tool in ["etcd", "kube-apiserver", "kubectl"] if not shutil.which(tool)]


@unittest.skipIf(MISSING, f"SKIPPED: not installed: {MISSING}")
class KubernetesTest(TestCase):
    def start(self, *command):
        log = self.enterContext((self.directory / f"{command[0]}.log").open("w"))
        process = subprocess.Popen(command, cwd=self.directory, stdout=log, stderr=log)
        self.addCleanup(self.enterContext(process).kill)

    def setUp(self):
        super().setUp()
        store, peers = (f"http://127.0.0.1:{find_free_port()}" for _ in range(2))
        self.start(
            *("etcd", "--unsafe-no-fsync", f"--listen-peer-urls={peers}"),
            *(f"--listen-client-urls={store}", f"--advertise-client-urls={store}"),
        )
        port, token = find_free_port(), secrets.token_hex()
        (self.directory / "tokens").write_text(f"{token},admin,admin,system:masters\n")
        run_command("openssl", "genrsa", "-out", self.directory / "key")
        self.start(
            *(
                "kube-apiserver",
                f"--etcd-servers={store}",
                "--cert-dir=.",
                "--token-auth-file=tokens",
            ),
            *("--bind-address=127.0.0.1", f"--secure-port={port}", "--advertise-address=127.0.0.1"),
            *("--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24"),
            *("--service-account-key-file=key", "--service-account-signing-key-file=key"),
            "--service-account-issuer=test",
        )
        self.kubectl = [
            *("kubectl", "--kubeconfig=/dev/null", f"--cache-dir={self.directory}/cache"),
            *(f"--server=https://127.0.0.1:{port}", f"--token={token}"),
            f"--certificate-authority={self.directory}/apiserver.crt",
        ]
        ready = [*self.kubectl, "get", "--raw=/readyz"]
        wait_until(lambda: subprocess.run(ready, capture_output=True).returncode == 0, "Kubernetes")

    def test_manifests_are_accepted_and_match_the_server(self):
        # Warn about any pod that violates the restricted Pod Security Standard.
        policy = "pod-security.kubernetes.io/warn=restricted"
        run_command(*self.kubectl, "label", "namespace", "default", policy)
        flags = ["--validate=strict", "--warnings-as-errors", "--output=json"]
        applied = json.loads(run_command(*self.kubectl, "apply", "-k", "deploy/kubernetes", *flags))
        specs = {item["kind"]: item["spec"] for item in applied["items"]}

        pod = specs["Deployment"]["template"]
        self.assertEqual(specs["Service"]["selector"], pod["metadata"]["labels"])
        self.assertEqual(specs["PodDisruptionBudget"]["selector"], specs["Deployment"]["selector"])
        scaled = specs["HorizontalPodAutoscaler"]["scaleTargetRef"]
        run_command(*self.kubectl, "get", scaled["kind"], scaled["name"])

        [container] = pod["spec"]["containers"]
        literal_variables = {
            item["name"]: item["value"] for item in container["env"] if "value" in item
        }
        with start_server_with_environment(literal_variables) as server:
            for probe in ["startupProbe", "livenessProbe", "readinessProbe"]:
                with closing(HTTPConnection(server.http, timeout=60)) as connection:
                    connection.request("GET", container[probe]["httpGet"]["path"])
                    self.assertEqual(connection.getresponse().status, 200)


if __name__ == "__main__":
    unittest.main()
