"""Checks the server environment that a compose file, a manifest or the systemd unit sets."""

import re

from harness import TERRANE, get_cli_output
from server_process import ServerProcess


def assert_variables_are_flags(variables):
    known = {"TERRANE_TOKEN", *re.findall(r"Env:(\w+)", get_cli_output("serve", "--help"))}
    unknown = {name for name in variables if name.startswith("TERRANE_")} - known
    assert not unknown, f"no flag reads {unknown}"


def start_server_with_environment(environment):
    assert_variables_are_flags(environment)
    return ServerProcess([TERRANE, "serve", "--grpc=127.0.0.1:0"], **environment)
