"""A real broker that serves HTTP on loopback. Import the `http_broker` fixture, or use `serving_http`.

from tests.support.http import http_broker  # noqa: F401

async def test_it(http_broker):
    await http_broker.web.post("/api/v1/heartbeat/", json={...})    # carries the static token
    async with http_broker.agent() as agent: ...                    # the SDK's client
"""

from contextlib import aclosing, asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from broker.client import Channel
from broker.testing import running_broker
from mcp_shim.home import Home

TOKEN = "a-static-token-for-the-tests-alone"
# Building a TLS context costs 30 ms a client.
_TLS = httpx2.create_ssl_context()


def web_client(url="", token=None, **options):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    defaults = {"timeout": 60, "trust_env": False, "verify": _TLS}
    return httpx2.AsyncClient(base_url=url, headers=headers, **defaults | options)


async def ping(web, token=None, path="/mcp", headers=None):
    headers = (headers or {}) | ({"Authorization": f"Bearer {token}"} if token else {})
    return await web.post(path, json={"jsonrpc": "2.0", "id": 1, "method": "ping"}, headers=headers)


@asynccontextmanager
async def http_agent(url, token=None, mode="auto", **options):
    async with (
        web_client(token=token, **options) as web,
        Client(streamable_http_client(url, http_client=web), mode=mode) as client,
    ):
        yield client


class HttpBroker:
    """`broker` is the `RunningBroker`. `web` sends the static token, and `stranger` sends none."""

    def __init__(self, broker, url, web, stranger):
        self.broker = broker
        self.pm = broker.pm
        self.home = Home(broker.home)
        self.url = url
        self.token = TOKEN
        self.web = web
        self.stranger = stranger

    def agent(self, token=TOKEN, mode="auto", query=""):
        return http_agent(f"{self.url}/mcp{query}", token, mode)

    async def status(self):
        return await status_of(self.home)

    async def restart(self):
        """SIGKILL it, and bring it back on the same port."""
        await self.broker.kill()
        await self.broker.start()


async def status_of(home):
    async with aclosing(Channel(home)) as channel:
        return await channel.status()


@asynccontextmanager
async def serving_http(home=None, **variables):
    variables = {"FEEDBACK_BROKER_HTTP": "0", "MCP_AUTH_TOKEN": TOKEN} | variables
    async with running_broker(home and home.path, variables=variables) as broker:
        address = (await status_of(Home(broker.home))).http.address
        broker.environment["FEEDBACK_BROKER_HTTP"] = address
        url = f"http://{address}"
        async with web_client(url, TOKEN) as web, web_client(url) as stranger:
            yield HttpBroker(broker, url, web, stranger)


@pytest.fixture
async def http_broker(home):
    async with serving_http(home) as served:
        yield served
