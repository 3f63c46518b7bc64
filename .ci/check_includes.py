#!/usr/bin/env python3
"""Checks the include order of the C++ directories; see docs/architecture.md."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# A file may include only its own layer and the layers before it. A file belongs
# to the longest prefix that matches its path.
LAYERS = [
    "common/",
    "server/base/",
    "server/generator/grid/",
    "server/generator/formula/",
    "server/generator/graph/",
    "server/generator/compiler/",
    "server/generator/stages/",
    "server/recipes/",
    "server/chunks/",
    "server/maps/",
    "server/maps/render/",
    "server/maps/search/",
    "server/store/",
    "server/store/sqlite/",
    "server/store/postgres/",
    "server/rpc/",
    "server/service/",
    "server/service/scheduling/",
    "server/service/worlds/",
    "server/service/auth/",
    "server/service/edits/",
    "server/service/watch/",
    "server/service/handlers/",
    "server/service/service.",
    "server/transport/listener/",
    "server/transport/calls/",
    "server/transport/grpc/",
    "server/transport/http/",
    "server/app/",
    "client/cpp/",
    "client/tools/",
    "client/cli/",
    "server/main/",
]

# Further restrictions: a path prefix, and a pattern that its includes must not match.
FORBIDDEN = [
    ("client/", r"server/"),
    ("server/transport/", r"server/(service|store)/"),
    ("server/generator/", r"grpc|google/|terrane/|common/file_io|(thread|fstream|unistd\.h)$|sys/"),
    ("server/recipes/", r"grpc|google/|terrane/"),
]

FORMAT_HEADER = "common/format.h"


def find_layer_index(path: str) -> int | None:
    matches = [layer for layer in LAYERS if path.startswith(layer)]
    return LAYERS.index(max(matches, key=len)) if matches else None


def find_errors(path: str) -> Iterator[str]:
    text = (ROOT / path).read_text()
    includes = re.findall(r'^#include ["<](.+)[">]', text, re.M)
    # Without its formatters, std::format prints an absl::string_view as a list.
    calls_formatter = re.search(r"\b(Format|std::(format|format_to|print|println))\(", text)
    if calls_formatter and FORMAT_HEADER not in [path, *includes]:
        yield f"formats text without including {FORMAT_HEADER}"
    if path.startswith("tests/"):
        return
    layer_index = find_layer_index(path)
    if layer_index is None:
        yield f"is in no layer of {Path(__file__).name}"
        return
    for included in includes:
        is_later_layer = (find_layer_index(included) or 0) > layer_index
        is_forbidden = any(
            path.startswith(prefix) and re.match(pattern, included) for prefix, pattern in FORBIDDEN
        )
        if is_later_layer or is_forbidden or included.startswith("tests/"):
            yield f"must not include {included}"


def main() -> int:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.h", "*.cc"]
    paths = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    errors = [f"{path}: {error}" for path in paths for error in find_errors(path)]
    print(*errors, f"include order: {len(errors)} errors in {len(paths)} files", sep="\n")
    return 0 if paths and not errors else 1


if __name__ == "__main__":
    sys.exit(main())
