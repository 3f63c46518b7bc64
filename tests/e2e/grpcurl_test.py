"""Tests the server with grpcurl, which relies only on server reflection."""

import base64
import json
import shutil
import subprocess
import unittest

import zstandard

from harness import ServerTestCase, describe_world, get_cli_json, split_layers


@unittest.skipUnless(shutil.which("grpcurl"), "SKIPPED: grpcurl is not installed")
class GrpcurlTest(ServerTestCase):
    def run_grpcurl(self, verb, request=None):
        data = ["-d", json.dumps(request)] if request else []
        command = ["grpcurl", "-plaintext", *data, self.server.address, verb]
        return subprocess.check_output(command, text=True, timeout=60)

    def test_reflection_describes_every_service(self):
        described = self.run_grpcurl("describe")
        for call in ["rpc GetChunks", "rpc ListRecipes", "rpc Check"]:
            self.assertIn(call, described)

    def test_health(self):
        for service in ["", "terrane.v1.ChunkService"]:
            response = self.run_grpcurl("grpc.health.v1.Health/Check", {"service": service})
            self.assertEqual(json.loads(response), {"status": "SERVING"})

    def test_tiles_equal_those_that_terrane_get_prints(self):
        seed = str(2**53 + 1)
        request = {"world": {"seed": seed}, "x": -2, "y": 7}
        chunk = json.loads(self.run_grpcurl("terrane.v1.ChunkService/GetChunk", request))["chunk"]
        tile_bytes = zstandard.ZstdDecompressor().decompress(base64.b64decode(chunk["tiles"]))
        self.assertEqual(
            split_layers(describe_world(self.stub, seed=seed), tile_bytes),
            get_cli_json("get", "--seed", seed, "--area=-128,448,64,64")["layers"],
        )


if __name__ == "__main__":
    unittest.main(verbosity=2)
