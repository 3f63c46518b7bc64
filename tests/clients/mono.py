"""Builds programs on client/unity with Mono."""

import shutil
import subprocess
import unittest
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[2] / "client/unity"
PROGRAMS = Path(__file__).parent / "unity"


def build(directory, *sources):
    """Compiles `sources` with the package, and returns the command that runs the program."""
    if not shutil.which("mcs"):
        raise unittest.SkipTest("no mcs: install mono-mcs")
    program = directory / "program.exe"
    flags = "-langversion:7.2", "-warnaserror", "-r:System.Net.Http", f"-out:{program}"
    subprocess.run(["mcs", *flags, *PACKAGE.glob("Runtime/*.cs"), *sources], check=True)
    return ["mono", program]
