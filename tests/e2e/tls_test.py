"""Tests TLS on both ports."""

import json
import shutil
import ssl
import subprocess
import unittest

from daemons import wait_until
from harness import TestCase, get_cli_output, run_cli, start_server
from http_harness import WatchSocket, connect_from, get_method_path, open_socket, read_to_end


class TlsTest(TestCase):
    def create_certificate(self, name, algorithm="ed25519", *options):
        certificate, key = self.directory / f"{name}.crt", self.directory / f"{name}.key"
        subprocess.run(
            ["openssl", "req", "-x509", "-noenc", "-newkey", algorithm, *options, "-keyout", key]
            + ["-out", certificate, "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"],
            check=True,
            capture_output=True,
        )
        return certificate, key

    def test_tls_clients_are_served_and_plaintext_clients_are_not(self):
        certificate, key = self.create_certificate(
            "server", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"
        )
        with start_server(
            "--tls-cert", certificate, "--tls-key", key, "--stall-seconds=2"
        ) as server:
            idle_socket = self.enterContext(open_socket(server))
            trust_environment = {"GRPC_DEFAULT_SSL_ROOTS_FILE_PATH": str(certificate)}
            info = get_cli_output(
                "info",
                "--seed=1",
                "--format=json",
                f"--server=tls://{server.address}",
                **trust_environment,
            )
            response = subprocess.check_output(
                ["curl", "-sS", "--cacert", certificate, "--json", '{"world": {"seed": "1"}}']
                + [f"https://{server.http}{get_method_path('DescribeWorld')}"]
            )
            self.assertEqual(json.loads(response)["world"]["code"], json.loads(info)["code"])
            with WatchSocket(server, "wss", sslopt={"ca_certs": certificate}) as call:
                call.send(start={"world": {"seed": "1"}}, look={"id": 1, "views": [{"radius": 8}]})
                self.assertEqual(len(call.read_until_complete()), 17 * 17)
                call.send(look={"views": [{"radius": 99}]})
                self.assertEqual(call.read_final_status()[0], "INVALID_ARGUMENT")

            for address in server.address, f"tls://{server.address}":
                self.assertEqual(run_cli("health", "--server", address).returncode, 1)
            plaintext_result = subprocess.run(
                ["curl", "-sf", f"http://{server.http}/healthz"], capture_output=True
            )
            self.assertNotEqual(plaintext_result.returncode, 0)
            self.assertEqual(read_to_end(idle_socket), b"")
            self.assertNotIn("error", server.read_log())

    def test_certificate_reloads_on_both_ports_unless_the_pair_is_invalid(self):
        curve = "ec", "-pkeyopt", "ec_paramgen_curve:P-256"
        certificate, key = self.create_certificate("served", *curve)
        new_certificate, new_key = self.create_certificate("new", *curve)
        old_pem, new_pem = certificate.read_text(), new_certificate.read_text()
        with start_server("--tls-cert", certificate, "--tls-key", key) as server:

            def assert_serves(expected_pem):
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
                context.load_verify_locations(cadata=expected_pem)
                context.set_alpn_protocols(["h2", "http/1.1"])
                for address in server.address, server.http:
                    with connect_from("127.0.0.1", address) as connection:
                        context.wrap_socket(connection, server_hostname="127.0.0.1").close()

            def wait_for_log(text):
                wait_until(lambda: text in server.read_log(), text)

            open_call = self.enterContext(
                WatchSocket(server, "wss", sslopt={"ca_certs": certificate})
            )
            certificate.write_text(new_pem + old_pem[:200])
            wait_for_log("keeping the previous TLS certificate: the TLS certificate is not valid")
            assert_serves(old_pem)
            certificate.write_text(new_pem)
            wait_for_log("keeping the previous TLS certificate: the TLS key is not")
            assert_serves(old_pem)
            shutil.copy(new_key, key)
            wait_for_log("reloaded the TLS certificate")
            assert_serves(new_pem)

            open_call.send(start={"world": {"seed": "1"}}, look={"id": 1, "views": [{}]})
            self.assertEqual(len(open_call.read_until_complete()), 1)

    def test_invalid_certificate_files_prevent_startup(self):
        certificate, key = self.create_certificate("server")
        for flags, cause in [
            (["--tls-cert", certificate], "both"),
            (["--tls-cert", self.directory / "missing.crt", "--tls-key", key], "missing.crt"),
            (["--tls-cert", key, "--tls-key", certificate], "certificate is not valid PEM"),
            (
                ["--tls-cert", certificate, "--tls-key", self.create_certificate("other")[1]],
                "key is not",
            ),
            (
                ["--tls-cert", certificate, "--tls-key", self.create_certificate("rsa", "rsa")[1]],
                "key is not",
            ),
        ]:
            with self.subTest(cause=cause):
                self.assert_exits(2, cause, "serve", "--grpc=127.0.0.1:0", *flags)


if __name__ == "__main__":
    unittest.main()
