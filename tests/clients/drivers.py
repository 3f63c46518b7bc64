"""Starts each client's driver, and communicates with it by the protocol in README.md."""

import json
import os
import queue
import subprocess
import sys
import threading
import unittest
from pathlib import Path

import mono
from godot_project import GodotProject

TEST_DIRECTORY = Path(__file__).parent
TIMEOUT_SECONDS = 120


def prepare_cpp(_directory):
    return [os.environ["CPP_DRIVER"]]


def prepare_python(_directory):
    return [sys.executable, TEST_DIRECTORY / "python_driver.py"]


def prepare_typescript(_directory):
    if not Path("node_modules/playwright-core").exists():
        raise unittest.SkipTest("no Playwright: run deploy/install-node-modules test")
    return ["node", TEST_DIRECTORY / "web_driver.js"]


def prepare_godot(directory):
    return GodotProject(directory).build_command("driver", "--headless")


def prepare_c_sharp(directory):
    return mono.build(directory, mono.PROGRAMS / "Driver.cs")


# Each function takes an empty directory, and returns its driver's command line. It raises
# unittest.SkipTest if a dependency of the driver is missing.
DRIVERS = {
    "C++": prepare_cpp,
    "Python": prepare_python,
    "TypeScript": prepare_typescript,
    "Godot": prepare_godot,
    "C#": prepare_c_sharp,
}


class Driver:
    def __init__(self, name, command):
        self.name = name
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )
        self._responses = queue.Queue()
        threading.Thread(target=self._read_responses, daemon=True).start()

    def _read_responses(self):
        with self.process.stdout as lines:
            for line in lines:
                if line.startswith("{"):
                    self._responses.put(json.loads(line))
        self._responses.put({"error": f"the {self.name} driver has exited"})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        try:
            self.process.wait(10)
        finally:
            self.process.kill()

    def send(self, verb, **fields):
        print(json.dumps({"do": verb, **fields}), file=self.process.stdin, flush=True)

    def read_response(self):
        try:
            return self._responses.get(timeout=TIMEOUT_SECONDS)
        except queue.Empty:
            self.process.kill()
            raise AssertionError(f"the {self.name} driver timed out") from None

    def request(self, verb, **fields):
        self.send(verb, **fields)
        return self.read_response()
