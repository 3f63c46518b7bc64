"""Tests startup, shutdown and flags of `terrane serve`, and misbehaving clients."""

import signal
import time
import unittest

import grpc

from harness import (
    TERRANE,
    TestCase,
    create_chunk_stub,
    get_chunk,
    get_chunks,
    get_cli_json,
    get_cli_output,
    messages,
    run_cli,
    start_server,
)
from server_process import ServerProcess

WORLD = {"seed": "1"}
ENDLESS = {"width": 1_000_000, "height": 1_000_000}


def wait_until_idle(server):
    """Returns whether the server stopped using the CPU within a minute."""
    for _ in range(200):
        before = server.get_cpu_seconds()
        time.sleep(0.3)
        if server.get_cpu_seconds() == before:
            return True
    return False


class ServeTest(TestCase):
    def test_signals_stop_the_server_cleanly(self):
        for stop_signal in [signal.SIGTERM, signal.SIGINT]:
            with start_server() as server:
                self.assertEqual(get_cli_output("health", "--server", server.address), "serving\n")
                server.process.send_signal(stop_signal)
                self.assertEqual(server.process.wait(30), 0, server.read_log())
                self.assert_exits(1, "connect", "health", "--server", server.address)

    def test_shutdown_notifies_health_watchers_and_ends_stalled_streams(self):
        serving, not_serving = b"\x08\x01", b"\x08\x02"
        with start_server() as server:
            watch = grpc.insecure_channel(server.address).unary_stream(
                "/grpc.health.v1.Health/Watch"
            )(b"")
            self.assertEqual(next(watch), serving)
            stalled = get_chunks(create_chunk_stub(server), WORLD, **ENDLESS)
            next(stalled)
            server.process.terminate()
            self.assertEqual(list(watch), [not_serving])
            self.assertEqual(server.process.wait(30), 0, server.read_log())
            with self.assertRaises(grpc.RpcError) as caught:
                list(stalled)
            self.assertEqual(caught.exception.code(), grpc.StatusCode.UNAVAILABLE)

    def test_shutdown_among_calls_that_start_and_cancel(self):
        for round in range(5):
            with start_server("--threads=3") as server:
                stub = create_chunk_stub(server)
                calls = []
                for i in range(300):
                    world = {"seed": str(i % 7)}
                    request = messages.GetChunkRequest(world=world, x=i)
                    calls.append(stub.GetChunk.future(request))
                    calls.append(get_chunks(stub, world, y=i, width=40, height=40))
                    calls[i].cancel()
                    if i == 50 * (round + 1):
                        server.process.terminate()
                for call in calls:
                    call.cancel()
                self.assertEqual(server.process.wait(30), 0, server.read_log())

    def test_stalled_reader_applies_backpressure(self):
        with start_server("--cache-mb=1") as server:
            stub = create_chunk_stub(server)
            stalled = get_chunks(stub, WORLD, **ENDLESS)
            next(stalled)
            self.assertTrue(wait_until_idle(server))
            self.assertTrue(get_chunk(stub, WORLD, x=-1).tiles)
            self.assertTrue(next(stalled).chunks)

    def test_work_stops_when_calls_are_cancelled(self):
        with start_server("--threads=1") as server:
            stub = create_chunk_stub(server)
            area = {"width": 16384, "height": 16384}
            request = messages.RenderMapRequest(world=WORLD, area=area, tiles_per_pixel=16)
            renders = [stub.RenderMap.future(request) for _ in range(60)]
            stream = get_chunks(stub, WORLD, **ENDLESS)
            next(stream)
            for call in [stream, *renders]:
                call.cancel()
            self.assertTrue(wait_until_idle(server))

    def test_port_in_use(self):
        with start_server() as server:
            self.assert_exits(
                1, f"cannot listen on {server.address}", "serve", "--grpc", server.address
            )
            self.assertTrue(get_chunk(create_chunk_stub(server), WORLD).tiles)

    def test_invalid_flags_exit_2(self):
        self.assert_exits(2, "HOST:PORT", "serve", "--grpc=127.0.0.1")
        self.assert_exits(2, "HOST:PORT", "serve", "--grpc=127.0.0.1:70000")
        self.assert_exits(2, "--threads", "serve", "--threads=0")
        for flag, value in [
            ("--trusted-proxies", "10.0.0.0/33"),
            ("--trusted-proxies", "proxy"),
            ("--allow-origin", "game.example"),
            ("--allow-origin", "https://game.example/play"),
        ]:
            self.assert_exits(2, f'{flag}: "{value}"', "serve", "--grpc=127.0.0.1:0", flag, value)
        self.assert_exits(2, "missing", "serve", "--recipes", self.directory / "missing")

    def test_flags_come_from_the_environment(self):
        environment = {"TERRANE_GRPC": "127.0.0.1:0", "TERRANE_CACHE_MB": "7"}
        with ServerProcess([TERRANE, "serve"], **environment) as server:
            self.assertIn("7 MiB", server.read_log())
            self.assertEqual(get_cli_output("health", TERRANE_SERVER=server.address), "serving\n")

    def test_invalid_environment_value_is_rejected(self):
        result = run_cli("serve", "--grpc=127.0.0.1:0", TERRANE_THREADS="many")
        self.assertEqual(result.returncode, 2)
        self.assertIn("--threads", result.stderr)

    def test_custom_recipes_are_served_by_name_and_code(self):
        (self.directory / "atoll.toml").write_text(get_cli_output("recipes", "island"))
        (self.directory / "notes.txt").write_text("not a recipe")
        with start_server("--recipes", self.directory) as server:
            remote = ["--server", server.address]
            self.assertIn("atoll:", get_cli_output("recipes", *remote))
            code = get_cli_json("info", "--recipe", self.directory / "atoll.toml", "--seed=3")[
                "code"
            ]
            expected = get_cli_output("get", "--recipe=island", "--seed=3")
            self.assertEqual(get_cli_output("get", "--recipe=atoll", "--seed=3", *remote), expected)
            self.assertEqual(get_cli_output("get", "--code", code, *remote), expected)

    def test_invalid_recipe_prevents_startup(self):
        (self.directory / "broken.toml").write_text("\n[[stage]\n")
        self.assert_exits(
            2, "broken.toml:2", "serve", "--grpc=127.0.0.1:0", "--recipes", self.directory
        )

    def test_flag_raises_the_size_of_whole_map_plans(self):
        large = {"recipe": "island", "seed": "1", "settings": {"width": "1100", "height": "1100"}}
        with start_server("--max-plan-side=1100") as server:
            self.assertTrue(get_chunk(create_chunk_stub(server), large, x=17, y=17).tiles)


if __name__ == "__main__":
    unittest.main()
