#!/usr/bin/env python3
"""Runs clang-tidy on every translation unit of a finished build.

With FILE arguments, it checks only the units that read one of those files. A
unit is skipped if it passed before with the same flags, rules and inputs.

Usage: .ci/tidy.py BUILD_DIR [FILE...]
"""

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
STAMP_DIRECTORY = ROOT / ".cache" / "tidy"
LIBGCC = subprocess.check_output(["g++", "-print-libgcc-file-name"], text=True)
# The build's flags are GCC's; these add what Toolchain.cmake gives Clang.
TIDY = [
    "clang-tidy-22",
    "--quiet",
    "--extra-arg=-Wno-unknown-warning-option",
    "--extra-arg=-Wthread-safety",
    "--extra-arg=-Wno-unused-command-line-argument",
    "--extra-arg=-Wno-deprecated-declarations",
    "--extra-arg=-Wno-#warnings",
    "--extra-arg=-Wno-c23-extensions",
    f"--extra-arg=--gcc-install-dir={Path(LIBGCC).parent}",
]


@functools.cache
def hash_file(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def list_inputs_by_source(build: Path) -> dict[str, list[Path]]:
    """The files that each source's compilation read, as Ninja recorded them."""
    listing = subprocess.check_output(["ninja", "-C", build, "-t", "deps"], text=True)
    records = (re.findall(r"^ +(.+)$", part, re.M) for part in listing.split("\n\n"))
    # ccache's base_dir makes these relative.
    inputs = ([(build / file).resolve() for file in files] for files in records if files)
    return {str(paths[0]): paths for paths in inputs}


def lint_source(build: Path, source: str, command: str, inputs: list[Path]) -> bool:
    key = hashlib.sha256(" ".join([*TIDY, command]).encode())
    for path in [ROOT / ".clang-tidy", *inputs]:
        key.update(hash_file(path))
    stamp = STAMP_DIRECTORY / key.hexdigest()
    if stamp.exists():
        return True
    result = subprocess.run([*TIDY, f"-p={build}", source], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    build, *selected = (Path(argument).resolve() for argument in sys.argv[1:])
    STAMP_DIRECTORY.mkdir(parents=True, exist_ok=True)
    inputs = list_inputs_by_source(build)
    commands = {
        entry["file"]: entry["command"]
        for entry in json.loads((build / "compile_commands.json").read_text())
        # Protobuf's generated code is the only code that is built with -w.
        if "-w" not in entry["command"].split()
        and (not selected or not set(selected).isdisjoint(inputs[entry["file"]]))
    }
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda f: lint_source(build, f, commands[f], inputs[f]), commands))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} translation units are clean")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
