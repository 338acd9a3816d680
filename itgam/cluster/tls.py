"""TLS for the local cluster, such that the death of one connection does not take others with it.

After a write to a dead peer, Python leaves OpenSSL's error in the thread's queue, and reports it again for
the next read of any other connection (https://github.com/python/cpython/issues/148594). The scheduler, the
nannies and the client share a thread, so one killed worker could cut them all off.
"""

import ssl
from collections.abc import Callable
from typing import Any

from distributed import Security

_spare_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)


def _clearing_errors(method: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return method(*args, **kwargs)
        except OSError as error:
            if not isinstance(error, ssl.SSLError):
                # Python has no call to clear the queue, but does so whenever it makes a connection object.
                _spare_context.wrap_bio(ssl.MemoryBIO(), ssl.MemoryBIO(), server_side=True)
            raise

    return call


class _Socket(ssl.SSLSocket):
    # Every other way to receive or send goes through these.
    read = _clearing_errors(ssl.SSLSocket.read)
    send = _clearing_errors(ssl.SSLSocket.send)
    do_handshake = _clearing_errors(ssl.SSLSocket.do_handshake)


class LocalSecurity(Security):
    """Dask's credentials, with sockets that leave no error behind."""

    def get_connection_args(self, role: str) -> dict[str, Any]:
        return _with_own_sockets(super().get_connection_args(role))

    def get_listen_args(self, role: str) -> dict[str, Any]:
        return _with_own_sockets(super().get_listen_args(role))


def _with_own_sockets(arguments: dict[str, Any]) -> dict[str, Any]:
    arguments["ssl_context"].sslsocket_class = _Socket
    return arguments
