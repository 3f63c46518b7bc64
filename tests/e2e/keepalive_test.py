"""Tests the transport's 20-second timeouts. The waits of the two tests overlap."""

import json
import time
import unittest
from contextlib import closing
from http.client import HTTPConnection

from fault_injecting_proxy import FaultInjectingProxy
from harness import TestCase, start_server
from http_harness import encode_envelope, get_method_path
from idle_clients_test import ENDLESS_REQUEST

STALL_SECONDS = 24  # gRPC's TCP_USER_TIMEOUT is 20 seconds.


class KeepaliveTest(TestCase):
    @classmethod
    def setUpClass(cls):
        """Starts the stream that the last test reads, so that it stalls during the first."""
        server = cls.enterClassContext(start_server("--stall-seconds=600"))
        cls.stalled_connection = cls.enterClassContext(closing(HTTPConnection(server.http)))
        cls.stalled_connection.request(
            "POST",
            get_method_path("GetChunks"),
            encode_envelope(json.dumps(ENDLESS_REQUEST).encode()),
            {"content-type": "application/connect+json"},
        )
        cls.stall_end_time = time.monotonic() + STALL_SECONDS

    def test_command_times_out_on_a_blackholed_connection(self):
        with (
            start_server() as server,
            FaultInjectingProxy.for_address(server.address) as fault_proxy,
        ):

            def blackhole_at_the_call(data):
                if b"marker" in data:
                    fault_proxy.state = "blackhole"
                return data

            fault_proxy.transform_request = blackhole_at_the_call
            # Unlike an edit, this call has no timeout that would expire first.
            command = "info", "--seed=marker", f"--server={fault_proxy.address}"
            self.assert_exits(1, "keepalive", *command)

    def test_tcp_user_timeout_drops_no_reader_before_stall_seconds(self):
        time.sleep(max(0, self.stall_end_time - time.monotonic()))
        self.assertEqual(len(self.stalled_connection.getresponse().read(32 << 20)), 32 << 20)


if __name__ == "__main__":
    unittest.main()
