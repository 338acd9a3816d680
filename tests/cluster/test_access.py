"""What the local cluster allows to someone who lacks its credentials or its dashboard's link."""

import asyncio
import socket
import ssl
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from distributed import Security
from distributed.core import rpc

from itgam import GAMRegressor
from itgam.cluster.local import local_client
from itgam.cluster.tls import LocalSecurity
from itgam.errors import SetupError
from tests.tables import mixed


def status(url):
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=60) as page:
            return page.status
    except urllib.error.HTTPError as error:
        return error.code


def test_the_scheduler_and_workers_answer_only_to_the_clusters_own_key():
    async def kind_of_server(address, security):
        async with rpc(address, connection_args=security.get_connection_args("client"), timeout=1) as server:
            return (await server.identity())["type"]

    client = local_client(-1)
    nanny, *_ = client.cluster.workers.values()
    # It trusts the cluster, so that it is the cluster that refuses.
    stranger = Security.temporary()
    stranger.tls_ca_file = client.security.tls_ca_file
    client.wait_for_workers(len(client.cluster.workers))
    for address in (client.scheduler.address, nanny.address, nanny.worker_address):
        assert asyncio.run(kind_of_server(address, client.security))
        with pytest.raises(OSError):
            asyncio.run(kind_of_server(address, stranger))
    with pytest.raises(OSError):
        asyncio.run(kind_of_server(client.scheduler.address.replace("tls:", "tcp:"), Security()))
    with pytest.raises(SetupError, match="credentials"):
        GAMRegressor(client=client.scheduler.address).fit(*mixed())


def test_the_dashboard_needs_its_whole_link():
    client = local_client(-1)
    link = client.dashboard_link
    server, secret = f"http://{urlsplit(link).netloc}", link.removesuffix("/status")
    assert status(link) == status(f"{secret}/statics/css/base.css") == 200
    for page in ("", "status", "sitemap.json", "json/identity.json", "info/main/logs.html", "0/status"):
        assert status(f"{server}/{page}") == 404
    assert status(f"{secret}/api/v1") == status(f"{secret}/metrics") == 404
    for worker in client.scheduler_info()["workers"].values():
        assert status(f"http://127.0.0.1:{worker['services']['dashboard']}/metrics") == 404


def test_a_write_to_a_dead_peer_does_not_break_another_connection():
    security = LocalSecurity.temporary()
    serving = security.get_listen_args("scheduler")["ssl_context"]
    calling = security.get_connection_args("worker")["ssl_context"]

    def connection():
        near, far = socket.socketpair()
        with ThreadPoolExecutor(1) as thread:
            peer = thread.submit(calling.wrap_socket, far)
            return serving.wrap_socket(near, server_side=True), peer.result()

    (doomed, dead_peer), (healthy, live_peer) = connection(), connection()
    with doomed, healthy, live_peer:
        dead_peer.close()
        with pytest.raises(OSError):
            doomed.send(b"task")
        healthy.setblocking(False)
        with pytest.raises(ssl.SSLWantReadError):  # there is merely nothing to read yet
            healthy.recv(1)
