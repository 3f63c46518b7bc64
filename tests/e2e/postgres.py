"""A private PostgreSQL cluster on loopback, for tests and benchmarks.

As a script, it runs a command with TEST_POSTGRES set to the URL of such a cluster.
"""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from daemons import find_free_port, wait_until


def find_program(name: str) -> Path:
    """Debian installs each version's programs outside PATH."""
    candidates = Path("/usr/lib/postgresql").glob(f"*/bin/{name}")
    path = max(
        candidates, key=lambda candidate: int(candidate.parts[-3]), default=shutil.which(name)
    )
    if path is None:
        raise FileNotFoundError(f"{name} is missing: install the package postgresql")
    return Path(path)


def run_sql(url: str, *statements: str) -> list[str]:
    """Returns the result rows of `statements`, with | between columns."""
    command = [str(find_program("psql")), "-XqAt", "-vON_ERROR_STOP=1", url]
    for statement in ["SET search_path = terrane", *statements]:
        command += ["-c", statement]
    return subprocess.check_output(command, text=True).splitlines()


def ensure_database(url: str, name: str) -> str:
    """Returns the URL of database `name` on the server of `url`, creating it if necessary."""
    if not run_sql(url, f"SELECT 1 FROM pg_database WHERE datname = '{name}'"):
        run_sql(url, f'CREATE DATABASE "{name}"')
    return f"{url.rpartition('/')[0]}/{name}"


class Postgres:
    """`url` connects to an empty database as its owner, who is not a superuser."""

    def __init__(self, **settings: str) -> None:
        self._directory = tempfile.TemporaryDirectory()
        directory = Path(self._directory.name)
        self.data_directory = directory / "cluster"
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(directory, self._user)
        self.port, self.password = find_free_port(), secrets.token_hex(12)
        (directory / "password").write_text(self.password)
        (directory / "password").chmod(0o644)
        flags = ["-Dcluster", "-Uadmin", "--pwfile=password", "-Ascram-sha-256", "--no-sync"]
        if self._spawn("initdb", *flags, "--no-locale", "-EUTF8").wait() != 0:
            raise RuntimeError(f"initdb failed:\n{self.read_log()}")
        self._settings = {
            "listen_addresses": "127.0.0.1",
            "port": str(self.port),
            "unix_socket_directories": "",
            "fsync": "off",
        } | settings
        self.start()
        self.admin_url = f"postgres://admin:{self.password}@127.0.0.1:{self.port}/postgres"
        run_sql(
            self.admin_url,
            f"CREATE USER game CREATEDB PASSWORD '{self.password}'",
            "CREATE DATABASE game OWNER game",
        )
        self.url = f"postgres://game:{self.password}@127.0.0.1:{self.port}/game"

    def __enter__(self) -> "Postgres":
        return self

    def __exit__(self, *_: object) -> None:
        self.crash()
        self._directory.cleanup()

    def _spawn(self, name: str, *flags: str) -> subprocess.Popen[bytes]:
        with open(Path(self._directory.name, "log"), "ab") as log:
            command = [str(find_program(name)), *flags]
            if self._user:
                # Popen's `user` argument forks, which newer grpcio versions block while calls are
                # active.
                command = ["setpriv", f"--reuid={self._user}", *command]
            return subprocess.Popen(command, cwd=self._directory.name, stdout=log, stderr=log)

    def read_log(self) -> str:
        return Path(self._directory.name, "log").read_text(errors="replace")

    def start(self) -> None:
        ready = "is ready to accept"  # A standby adds "read-only".
        ready_count = self.read_log().count(ready)
        flags = [f"--{name}={value}" for name, value in self._settings.items()]
        self.process = self._spawn("postgres", "-Dcluster", *flags)
        wait_until(
            lambda: self.read_log().count(ready) > ready_count or self.process.poll() is not None
        )
        if self.process.poll() is not None:
            raise RuntimeError(f"PostgreSQL did not start:\n{self.read_log()}")

    def crash(self) -> None:
        """Shuts down immediately, without a checkpoint. Unflushed WAL is lost."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()


if __name__ == "__main__":
    with Postgres() as postgres:
        code = subprocess.call(sys.argv[1:], env=os.environ | {"TEST_POSTGRES": postgres.url})
    sys.exit(code)
