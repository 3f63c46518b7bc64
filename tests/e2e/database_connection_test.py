"""Tests how a replica connects: credentials, TLS, poolers, and read-only databases."""

import contextlib
import os
import shutil
import socket
import subprocess
import unittest
from http.client import HTTPConnection

from daemons import find_free_port, wait_until
from fault_injecting_proxy import FaultInjectingProxy
from harness import TestCase, run_cli
from postgres import Postgres, ensure_database, run_sql
from replicas import Replica, retry_until_success, route_through_proxy
from saved_worlds import BARREL, FLOOR, Code, ConnectedServer, tile_edit
from server_process import ADMIN_TOKEN


def get_readiness(replica):
    """Returns the status of /readyz, and the exit code of `terrane health`."""
    with contextlib.closing(HTTPConnection(replica.http, timeout=60)) as connection:
        connection.request("GET", "/readyz")
        status = connection.getresponse().status
    return status, run_cli("health", "--server", replica.address).returncode


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class DatabaseConnectionTest(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.postgres = cls.enterClassContext(Postgres())

    def setUp(self):
        super().setUp()
        self.database = self._testMethodName[:60]
        self.url = ensure_database(self.postgres.url, self.database)

    def assert_start_fails(self, url, cause, **environment):
        arguments = "serve", "--grpc=127.0.0.1:0", f"--database={url}"
        result = run_cli(*arguments, TERRANE_TOKEN=ADMIN_TOKEN, **environment)
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertIn(cause, result.stderr)
        return result.stderr

    def start_pgbouncer(self, **settings):
        """Returns the URL of the test's database through a new PgBouncer."""
        port, configuration = find_free_port(), self.directory / "pgbouncer.ini"
        (self.directory / "users").write_text(f'"game" "{self.postgres.password}"\n')
        settings |= {
            "listen_addr": "127.0.0.1",
            "listen_port": port,
            "unix_socket_dir": "",
            "auth_type": "scram-sha-256",
            "auth_file": self.directory / "users",
        }
        configuration.write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.postgres.port}\n[pgbouncer]\n"
            + "".join(f"{name} = {value}\n" for name, value in settings.items())
        )
        self.directory.chmod(0o755)
        # PgBouncer refuses to run as root.
        user = ["--user=postgres"] if os.geteuid() == 0 else []
        process = subprocess.Popen(["/usr/sbin/pgbouncer", "--quiet", *user, configuration])
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        wait_until(lambda: is_listening(port), "PgBouncer")
        return self.url.replace(f":{self.postgres.port}/", f":{port}/")

    def test_error_that_retrying_cannot_fix_fails_the_start(self):
        wrong_password = self.url.replace(self.postgres.password, "hunter2")
        log = self.assert_start_fails(wrong_password, "password authentication failed")
        self.assertNotIn("hunter2", log)
        self.assert_start_fails(self.url.replace(f":{self.postgres.password}", ""), "no password")
        self.assert_start_fails(self.url + "x", "does not exist")
        self.assert_start_fails(self.url.replace(self.database, "postgres"), "permission denied")

    def test_replica_is_ready_once_it_has_reached_its_database(self):
        proxy = self.enterContext(FaultInjectingProxy(self.postgres.port))
        proxy.state = "reset"
        replica = self.enterContext(Replica(route_through_proxy(proxy, self.url)))
        self.assertEqual(get_readiness(replica), (503, 1))
        proxy.state = "open"
        wait_until(lambda: get_readiness(replica) == (200, 0))
        proxy.state = "reset"
        wait_until(lambda: replica.get_metrics()["terrane_store_up"] == 0)
        self.assertEqual(get_readiness(replica), (200, 0))

    def test_transaction_pooler_is_rejected_by_name_and_session_pooler_works(self):
        for round_robin in 0, 1:
            url = self.start_pgbouncer(pool_mode="transaction", server_round_robin=round_robin)
            self.assert_start_fails(url, "transaction pooler, such as PgBouncer")
        replica = self.enterContext(Replica(self.start_pgbouncer(pool_mode="session")))
        replica.create_world()
        self.assertEqual(replica.edit(tile_edit(0, 0, BARREL)).revision, 1)

    def test_database_connections_limits_the_pool(self):
        with Replica(self.url) as replica:
            replica.create_world()
            replica.edit(*(tile_edit(64 * x, 0, BARREL) for x in range(64)))
        wait_until(lambda: self.count_connections() == 0)
        replica = self.enterContext(
            ConnectedServer(f"--database={self.url}", "--threads=8", "--database-connections=5")
        )
        calls = [replica.call_chunk_service("GetChunks", x=x, width=1, height=1) for x in range(64)]
        self.assertEqual({next(call).chunks[0].revision for call in calls}, {1})
        self.assertLessEqual(self.count_connections(), 5)

    def count_connections(self):
        query = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database()"
        return len(run_sql(self.url, query + " AND application_name LIKE 'terrane%'"))

    def assert_serves_only_reads(self, replica):
        self.assertEqual(retry_until_success(replica.get_tile, 0, 0), BARREL)
        self.assertIn(b"dungeon", retry_until_success(replica.backup_world))
        # The first edit may use a connection that is being closed.
        self.assertEqual(replica.start_edit(tile_edit(0, 0, FLOOR)).code(), Code.UNAVAILABLE)
        wait_until(lambda: "read-only" in replica.start_edit(tile_edit(0, 0, FLOOR)).details())

    def test_read_only_database_serves_reads_and_backups(self):
        def set_read_only(value):
            run_sql(
                self.postgres.admin_url,
                f'ALTER DATABASE "{self.database}" SET default_transaction_read_only = {value}',
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                f"WHERE datname = '{self.database}'",
            )

        running = self.enterContext(Replica(self.url))
        running.create_world()
        running.edit(tile_edit(0, 0, BARREL))
        set_read_only("on")
        wait_until(lambda: "the database is read-only" in running.read_log())
        started_later = self.enterContext(Replica(self.url))
        for replica in running, started_later:
            self.assert_serves_only_reads(replica)
        set_read_only("off")
        for revision, replica in enumerate([running, started_later], start=2):
            reply = retry_until_success(
                replica.edit, tile_edit(0, 0, FLOOR), request_id=str(revision)
            )
            self.assertEqual(reply.revision, revision)

    def test_standby_serves_reads_and_accepts_edits_after_its_promotion(self):
        postgres = self.enterContext(Postgres())
        with Replica(postgres.url) as replica:
            replica.create_world()
            replica.edit(tile_edit(0, 0, BARREL))
        postgres.process.terminate()
        postgres.process.wait()
        (postgres.data_directory / "standby.signal").touch()
        postgres.start()
        replica = self.enterContext(Replica(postgres.url))
        self.assert_serves_only_reads(replica)
        run_sql(postgres.admin_url, "SELECT pg_promote()")
        self.assertEqual(retry_until_success(replica.edit, tile_edit(0, 0, FLOOR)).revision, 2)

    def test_verify_full_uses_the_system_root_certificates(self):
        certificate, key = self.directory / "server.crt", self.directory / "server.key"
        subprocess.run(
            ["openssl", "req", "-x509", "-noenc", "-newkey", "rsa:2048", "-keyout", key]
            + ["-out", certificate, "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"],
            check=True,
            capture_output=True,
        )
        self.directory.chmod(0o755)
        if os.geteuid() == 0:
            shutil.chown(key, "postgres")
        postgres = self.enterContext(
            Postgres(ssl="on", ssl_cert_file=certificate, ssl_key_file=key)
        )
        url, home = postgres.url + "?sslmode=verify-full", str(self.directory)
        self.assert_start_fails(url, "certificate verify failed", HOME=home, SSL_CERT_FILE="")
        with Replica(url, HOME=home, SSL_CERT_FILE=str(certificate)) as replica:
            self.assertEqual(replica.create_world().name, "home")


if __name__ == "__main__":
    unittest.main()
