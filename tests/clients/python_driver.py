"""Drives client/python/example.py by the protocol in README.md."""

import json
import os
import sys
import threading
import time

import grpc

sys.path.append("client/python")
import example


class Watcher:
    def __init__(self, client, x, y):
        self.chunk = self.error = None
        threading.Thread(target=self.run, args=(client, x, y), daemon=True).start()

    def run(self, client, x, y):
        try:
            for self.chunk in client.watch(x, y):
                pass
        except grpc.RpcError as error:
            self.error = error


class Driver:
    def open(self, grpc, http, token, world):
        self.client = example.Terrane(grpc, example.WorldRef(**world), token)
        self.watchers = {}
        return {"seed": self.client.world.seed}

    def chunk(self, x, y):
        if (x, y) not in self.watchers:
            self.watchers[x, y] = Watcher(self.client, x, y)
        watcher = self.watchers[x, y]
        while not watcher.chunk:
            if watcher.error:
                raise watcher.error
            time.sleep(0.005)
        names = [layer.name for layer in self.client.world.layers]
        return {
            "layers": dict(zip(names, watcher.chunk.layers)),
            "objects": [str(item) for item in watcher.chunk.object_ids],
        }

    def edit(self, **tile):
        return {"revision": str(self.client.edit(example.TileEdit(**tile)))}


driver = Driver()
for line in sys.stdin:
    command = json.loads(line)
    try:
        response = getattr(driver, command.pop("do"))(**command)
    except grpc.RpcError as error:
        response = {"error": error.code().name.lower()}
    print(json.dumps(response), flush=True)
os._exit(0)  # The watcher threads never exit.
