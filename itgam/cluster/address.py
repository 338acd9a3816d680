"""A client in a form that can be pickled: its scheduler's address, and where to find its credentials."""

import atexit
import os
import pickle
import tempfile
from contextlib import suppress
from functools import cache
from typing import Any

from itgam.errors import SetupError

_CONNECT_SECONDS = 10


class SecuredAddress(str):
    """The address of a scheduler that asks for credentials.

    They stay out of the pickle, which may be saved or passed on. They are in a file that only this user
    can read, and that is removed when the process which has the client exits.
    """

    credentials_path: str


def address_of(client: Any) -> str | None:
    """What `connect` needs to reach a client's cluster from another process. A closed client has none."""
    address = getattr(client.scheduler, "address", None)
    if address is None or not client.security.get_tls_config_for_role("client")["cert"]:
        return address
    secured = SecuredAddress(address)
    secured.credentials_path = _private_file(pickle.dumps(client.security))
    return secured


def connect(address: str) -> Any:
    """A new client of the scheduler at this address."""
    from distributed import Client

    security = _credentials(address) if isinstance(address, SecuredAddress) else None
    try:
        return Client(str(address), security=security, set_as_default=False, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise SetupError(
            f"No Dask scheduler answers at {address!r}. Check the address and, for tls://, the credentials "
            f"in Dask's configuration. ({error})"
        ) from None


@cache
def _private_file(content: bytes) -> str:
    descriptor, path = tempfile.mkstemp(prefix="itgam-credentials-")
    with open(descriptor, "wb") as file:
        file.write(content)
    atexit.register(_remove, path)
    return path


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(path)


def _credentials(address: SecuredAddress) -> Any:
    with suppress(OSError), open(address.credentials_path, "rb") as file:
        # Once the file has been removed, another user could put one of their own in its place.
        if os.fstat(file.fileno()).st_uid == os.getuid():
            return pickle.load(file)
    raise SetupError(
        f"The credentials for {address} stay with the process and machine that had its client. "
        "Connect again, and pass the new client with set_params(client=...)."
    )
