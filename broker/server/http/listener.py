"""uvicorn's HTTP/1.1 on the broker's own event loop.

`uvicorn.Server` is not used: it takes over the process's signals, and wakes ten times a second.
"""

import asyncio
import logging
import os
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import anyio
from starlette.types import ASGIApp
from uvicorn import Config
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.server import ServerState

from broker.errors import BrokerError
from broker.server.connections import BACKLOG
from broker.settings import Address

# Well under the limit on open files, so that HTTP cannot starve the two sockets.
MAX_CONNECTIONS = 4000
# For a request's headers to arrive. nginx keeps an idle connection for 60 s, and so closes it first.
IDLE_SECONDS = 75
# A wait writes every 15 s. A peer that has acknowledged nothing for this long has gone without a word.
SILENCE_SECONDS = 30
# For the calls in flight to be told that the broker stops.
_FAREWELL_SECONDS = 2


def bind(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        listening = socket.create_server(address, family=family, backlog=BACKLOG)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise BrokerError(f"Cannot serve HTTP on {address} ({cause}); choose another address.") from None
    # Connections inherit both. Without the first, a body waits 40 ms behind its headers.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, SILENCE_SECONDS * 1000)
    return listening


class _Connection(H11Protocol):
    """Puts `has_left` into each request's state, and limits connections.

    uvicorn by itself keeps any number of them that never finish a request's headers, for ever.
    """

    _patience: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.app_state = {"has_left": self._has_left}
        self._expect_request()
        if len(self.connections) > MAX_CONNECTIONS:
            transport.abort()

    def on_response_complete(self) -> None:
        self._expect_request()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._patience:
            self._patience.cancel()
        super().connection_lost(exc)

    def _has_left(self) -> bool:
        """Asks the system, since ASGI's `http.disconnect` comes some turns of the event loop later."""
        if self.transport.is_closing():
            return True
        try:
            with self.transport.get_extra_info("socket").dup() as connection:
                return not connection.recv(1, socket.MSG_PEEK)
        except OSError as error:
            return isinstance(error, ConnectionError | TimeoutError)

    def _expect_request(self) -> None:
        last = self.cycle

        def give_up() -> None:
            if self.cycle is last:
                self.transport.close()

        if self._patience:
            self._patience.cancel()
        self._patience = self.loop.call_later(IDLE_SECONDS, give_up)


@asynccontextmanager
async def serving(
    listening: socket.socket, app: ASGIApp, end_calls: Callable[[], None]
) -> AsyncIterator[None]:
    logging.getLogger("uvicorn.error").setLevel(logging.ERROR)  # or any stranger could fill the log
    config = Config(
        app,
        interface="asgi3",
        http=_Connection,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        timeout_keep_alive=IDLE_SECONDS,
        forwarded_allow_ips=["127.0.0.1", "::1"],  # only a proxy on this machine may name the client
    )
    state = ServerState()
    server = await asyncio.get_running_loop().create_server(
        lambda: _Connection(config, state, {}), sock=listening, backlog=BACKLOG
    )
    try:
        yield
    finally:
        server.close()
        end_calls()
        with anyio.CancelScope(shield=True):
            await _let_finish(state)
            for connection in list(state.connections):
                connection.transport.abort()
            await _let_finish(state)


async def _let_finish(state: ServerState) -> None:
    if state.tasks:
        await asyncio.wait(state.tasks, timeout=_FAREWELL_SECONDS)
