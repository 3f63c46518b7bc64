"""Three replicas on one PostgreSQL, behind HAProxy."""

from daemons import find_free_port
from fault_injecting_proxy import FaultInjectingProxy
from haproxy import Proxy
from replicas import Replica, route_through_proxy
from saved_worlds import AdminClient


class Cluster:
    """Lives until `test` ends. Each replica reaches the database through its own fault proxy."""

    def __init__(self, test, postgres, **proxy_settings):
        self._test, self._url = test, postgres.url
        self._ports = [(find_free_port(), find_free_port()) for _ in range(3)]
        self.fault_proxies = [
            test.enterContext(FaultInjectingProxy(postgres.port)) for _ in range(3)
        ]
        self.replicas = [None] * 3
        for index in range(3):
            self.start_replica(index)
        self.proxy = test.enterContext(Proxy(self._ports, **proxy_settings))

    def start_replica(self, index):
        grpc_port, http_port = self._ports[index]
        url = route_through_proxy(self.fault_proxies[index], self._url)
        replica = Replica(url, f"--http=127.0.0.1:{http_port}", grpc_port=grpc_port)
        self.replicas[index] = self._test.enterContext(replica)

    def create_client(self):
        client = AdminClient()
        client.connect(self.proxy.address)
        self._test.addCleanup(client.channel.close)
        return client
